"""`dimsweep predict`."""

import sys
from typing import TYPE_CHECKING

from dimsweep.cli.applying import Columns, apply, parser_for

if TYPE_CHECKING:
    from dimsweep.data.unseen import Unseen
    from dimsweep.inference.model import Model


def main(arguments: list[str]) -> int:
    parser = parser_for("predict", "Label new data with a stored model.")
    parser.add_argument("--probabilities", action="store_true", help="add a column for each class")
    options = parser.parse_args(arguments)

    def compute(model: "Model", unseen: "Unseen") -> Columns:
        predicted = model.predict(unseen.data)
        columns: Columns = [("predicted", predicted)]
        if options.probabilities:
            names = (f"p({name})" for name in model.classes)
            columns += zip(names, model.predict_proba(unseen.data).T, strict=True)
        if unseen.labels is not None:
            from dimsweep.data.tables.labels import as_classes

            _print_agreement(as_classes(unseen.labels, model.classes).tolist(), predicted.tolist())
        return columns

    apply(options.model, options.input, options.output, compute)
    return 0


def _print_agreement(labels: list[object], predicted: list[object]) -> None:
    hits = [
        label == guess for label, guess in zip(labels, predicted, strict=True) if label is not None
    ]
    if any(hits):  # if none does, the input names its classes in some other way
        print(
            f"{sum(hits):,} of {len(hits):,} predictions match the input's labels.", file=sys.stderr
        )
