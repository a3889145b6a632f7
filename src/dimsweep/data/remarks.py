"""What users are told about a source: its summary, and the cautions that the answer repeats."""

import unicodedata

import numpy as np

from dimsweep.arrays import Array
from dimsweep.data.dataset import Source
from dimsweep.data.tables.giveaways import giveaways
from dimsweep.inference.cells import MISSING_MARKS, as_number
from dimsweep.wording import counted, listed


def headline(source: Source, label_name: str | None) -> str:
    rows, width = source.features.shape
    shape = source.schema.image_shape
    images = f" ({' x '.join(map(str, shape))} images)" if shape else ""
    label = f", labels from {label_name}" if label_name else ""
    return (
        f"{source.name}: {counted(rows, 'row')}, {counted(width, 'feature')}{images}, "
        f"{counted(len(source.classes), 'class')}{label}"
    )


def notes(source: Source, missing: Array) -> list[str]:
    """`missing` counts the gaps in each column."""
    schema, found = source.schema, []
    in_text = int(missing[schema.text_columns].sum())
    if in_numbers := int(missing.sum()) - in_text:
        found.append(f"{counted(in_numbers, 'missing value')} imputed")
    if schema.text_columns:
        gaps = f" (missing in {counted(in_text, 'cell')}, a category of its own)" if in_text else ""
        found.append(f"text encoded in {listed(map(schema.name_of, schema.text_columns))}{gaps}")
    found += _likely_slips(source)
    training = source.training_rows
    if source.groups is not None:
        found.append(counted(len(np.unique(source.groups[training])), "group"))
    elif source.units is not None:
        copies = len(source.units) - len(np.unique(source.units))
        found.append(f"{counted(copies, 'duplicate row')} (copies stay together)")
    if source.own_split:
        sizes = (f"{len(rows):,} {side}" for side, rows in source.own_split.items())
        found.append(f"its own {' and '.join(sizes)} rows")
    return found


def cautions(source: Source) -> list[str]:
    """Why a score may not be what it seems."""
    found, training = [], source.training_rows
    if not source.schema.image_shape and (columns := giveaways(source.features, source.labels)):
        names = listed(map(source.schema.name_of, columns))
        subject = f"column {names} gives" if len(columns) == 1 else f"columns {names} give"
        found.append(
            f"The {subject} the label away. If new rows will not come with that, "
            "these scores are too high: use data.drop."
        )
    if source.units is None:
        return found
    if len(test := source.own_split.get("test", training[:0])):
        copies = int(np.isin(source.units[test], source.units[training]).sum())
        if copies >= 0.05 * len(test):
            found.append(
                f"{copies:,} of the {len(test):,} test rows are copies of training rows, "
                "so test scores are too high."
            )
    labels, units = source.labels[training], source.units[training]
    holders = np.bincount(np.unique(labels * len(source.units) + units) // len(source.units))
    if len(unscored := np.flatnonzero((holders == 1) & (np.bincount(labels) > 1))):
        kind = "copies of one row" if source.groups is None else "one group"
        found.append(
            f"The class {listed((source.classes[number] for number in unscored), 3)} is only "
            f"{kind}, which training cannot spare, so validation never scores it."
        )
    return found


def _likely_slips(source: Source) -> list[str]:
    """What is often a slip of the pen, but may be meant, and so is not changed."""
    found = []
    if len(lone := np.flatnonzero(np.bincount(source.labels) == 1)):
        found.append(f"only one row of the class {listed((source.classes[n] for n in lone), 3)}")
    for texts in (source.classes, *source.schema.categories):
        if marks := sorted(MISSING_MARKS.intersection(texts)):
            found.append(f"{marks[0]!r} is taken as a name, not as missing (see data.missing)")
        first: dict[str, str] = {}
        for text in map(str, texts):
            plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
            if (number := as_number(plain)) and np.isfinite(number):  # 1.10 beside 1.1
                plain = repr(number)
            if (other := first.setdefault(plain, text)) != text:
                found.append(f"{other!r} and {text!r} count as different")
                break
    return list(dict.fromkeys(found))[:3]
