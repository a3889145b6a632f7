"""The `class_weight` setting, as scikit-learn reads it."""

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from dimsweep.arrays import Array
from dimsweep.errors import InputError
from dimsweep.settings.classifiers import ClassWeight


def check_class_weight(class_weight: ClassWeight) -> None:
    if not (class_weight in (None, "balanced") or isinstance(class_weight, dict)):
        raise InputError(
            f"classifier.class_weight={class_weight} must be null, balanced, "
            "or a weight for each class, such as {cat:1,dog:3}."
        )


def weigh_classes(class_weight: ClassWeight, classes: Array, labels: Array) -> Array:
    """One weight for each of `classes`, which `labels` holds positions in."""
    if class_weight is None:
        return np.ones(len(classes))
    return np.asarray(compute_class_weight(class_weight, classes=classes, y=classes[labels]))
