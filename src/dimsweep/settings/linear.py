"""The settings of PCA and its relatives."""

from dataclasses import KW_ONLY, dataclass

from dimsweep.settings.declaring import schema, setting


@schema("pca")
@dataclass(eq=False, repr=False)
class PCASettings:
    k: int | None = setting(None, "the code size")
    _: KW_ONLY
    variance: float | None = setting(None, "or: the smallest k that explains this share of it")
    elbow: bool = setting(False, "or: the k at the largest second difference of the eigenvalues")
