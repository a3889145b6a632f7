"""`dimsweep transform`."""

from typing import TYPE_CHECKING

from dimsweep.cli.applying import Columns, apply, parser_for

if TYPE_CHECKING:
    from dimsweep.data.unseen import Unseen
    from dimsweep.inference.model import Model


def main(arguments: list[str]) -> int:
    parser = parser_for("transform", "Compress new data with a stored model.")
    parser.add_argument(
        "--reconstruct", action="store_true", help="write the rows rebuilt from their codes"
    )
    options = parser.parse_args(arguments)

    def compute(model: "Model", unseen: "Unseen") -> Columns:
        if options.reconstruct:
            values, names, stem = (
                model.reconstruct(unseen.data),
                model.front.preparation.names,
                "feature",
            )
        else:
            values, names, stem = model.transform(unseen.data), None, "code"
        return list(
            zip(names or [f"{stem}_{n}" for n in range(values.shape[1])], values.T, strict=True)
        )

    apply(options.model, options.input, options.output, compute)
    return 0
