"""The settings of the classifiers that read a frozen code."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from dimsweep.settings.declaring import Auto, schema, setting

ClassWeight = str | dict[Any, float] | None
CLASS_WEIGHT = "balanced, or {class:weight,...}"
INVERSE_PENALTY = "the inverse of the penalty's strength; auto: chosen on the held-out rows"


@schema("logistic")
@dataclass(eq=False, repr=False)
class LogisticSettings:
    C: float | Auto = setting(1.0, INVERSE_PENALTY)
    _: KW_ONLY
    class_weight: ClassWeight = setting(None, CLASS_WEIGHT)
    max_iter: int = setting(5000, "a fit that needs more is flagged as not converged")


@schema("svm")
@dataclass(eq=False, repr=False)
class SVMSettings:
    C: float | Auto = setting(10.0, INVERSE_PENALTY)
    _: KW_ONLY
    kernel: str = setting("rbf", "rbf, linear, poly or sigmoid")
    gamma: float | str = setting("scale", "scale, auto or a number")
    degree: int = setting(3, "of poly")
    coef0: float = setting(0.0, "of poly and sigmoid")
    class_weight: ClassWeight = setting(None, CLASS_WEIGHT)
    max_rows: int = setting(150_000, "more training rows are refused, as they could take hours")


@schema("knn")
@dataclass(eq=False, repr=False)
class KNNSettings:
    n_neighbors: int = setting(5, "how many training rows vote")
    _: KW_ONLY
    weights: str = setting("uniform", "or distance")
