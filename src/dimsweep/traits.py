"""What an estimator says of itself. It is stored with each run, so that nothing tests a name."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Traits:
    # Its fit is given the labels. A reducer without this trait never sees them.
    uses_labels: bool = False
    # Its code is the first columns of every wider one, so that one fit serves every k.
    nested: bool = False
    # It can rebuild rows from their codes.
    decodes: bool = False
    # Its code is the rows as they are: the baseline.
    keeps_everything: bool = False
    # Its code is some of the original features, and its step is a `ColumnChoice`.
    picks_features: bool = False
    # It trains by epochs, which are logged, and after which a search may prune it.
    by_epochs: bool = False
    # Its step is a network that a classifier may go on training.
    tunable: bool = False
    # It is a classifier that trains such a network further.
    tunes_encoder: bool = False
    # `fit_together` is quicker on several estimators of its class than on each in turn.
    batched: bool = False
    # It takes a SciPy sparse matrix, and never makes all of it dense.
    takes_sparse: bool = False
    # Modules that its fit imports late, because they are slow to import.
    late_imports: tuple[str, ...] = ()
