"""The settings of PCA and its relatives."""

from dataclasses import KW_ONLY, dataclass

from dimsweep.settings.declaring import Auto, schema, setting


@schema("pca")
@dataclass(eq=False, repr=False)
class PCASettings:
    k: int | None = setting(None, "the code size")
    _: KW_ONLY
    variance: float | None = setting(None, "or: the smallest k that explains this share of it")
    elbow: bool = setting(False, "or: the k at the largest second difference of the eigenvalues")


@schema("lda")
@dataclass(eq=False, repr=False)
class LDASettings:
    k: int | None = setting(None, "the code size: at most, and by default, the classes less one")
    _: KW_ONLY
    shrinkage: float | Auto = setting("auto", "of the covariance within classes, from 0 to 1")


@schema("pls")
@dataclass(eq=False, repr=False)
class PLSSettings:
    k: int | None = setting(None, "the code size; by default 10, if the data allows")


@schema("select")
@dataclass(eq=False, repr=False)
class SelectSettings:
    k: int | None = setting(None, "how many features to keep; by default 32, if there are as many")
    _: KW_ONLY
    rank: str = setting("auto", "f_score or forward; auto: chosen on the held-out rows")


@schema("truncate")
@dataclass(eq=False, repr=False)
class TruncateSettings:
    k: int | None = setting(None, "how many columns to keep; by default 64, if there are as many")
