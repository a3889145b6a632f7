"""What the name of an array says: x_train, val_images or t10k-labels."""

import re

from dimsweep.data.reading import is_label_name
from dimsweep.data.samples import TEST, TRAIN, VALIDATION

SIDE_WORDS = {
    TRAIN: re.compile(r"(?i:train(ing)?|(?<=^[xy])_?trn?$)"),
    TEST: re.compile(r"(?i:test(ing)?|t10k|(?<=^[xy])_?t(e|st?)$)"),
    VALIDATION: re.compile(r"((?<![a-z])v|(?<=^[xy])v|V)al(id(ation)?)?(?![a-z])"),
}


def side_of(name: str) -> int | None:
    return next((side for side, words in SIDE_WORDS.items() if words.search(name)), None)


def stem_of(name: str) -> str:
    """The name without its side: y_train and y_test both give y."""
    side = side_of(name)
    return (name if side is None else SIDE_WORDS[side].sub("", name)).strip("_-. ")


def names_labels(name: str) -> bool:
    return is_label_name(stem_of(name).split(".")[-1])
