"""The names under which a sweep offers its models."""

from enum import Enum


class Kind(Enum):
    """Codes that are a fair match for one another. Each value names the smallest one's model."""

    LABEL_FREE = "smallest"
    SUPERVISED = "smallest-supervised"
    FEATURES = "smallest-features"


MODEL_NAMES = ("best", *(kind.value for kind in Kind), "smallest-bytes")
