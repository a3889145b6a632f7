"""What is asked of a worker, and what it answers. All of it can cross a process boundary."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dimsweep.arrays import Array
from dimsweep.data.dataset import Split
from dimsweep.digest import digest
from dimsweep.estimator import Classifier, Epoch, Findings, Reducer
from dimsweep.inference.model import Model
from dimsweep.scoring import Predictions

UNROUNDED_BITS = 32


@dataclass(frozen=True)
class Treatment:
    """What happens to a code between the reducer and the classifier."""

    code_scaling: str = "none"
    bits: int = UNROUNDED_BITS
    share_bits: bool = False

    @property
    def rounds(self) -> bool:
        return self.bits < UNROUNDED_BITS

    @property
    def changes_codes(self) -> bool:
        return self.rounds or self.code_scaling != "none"


@dataclass(frozen=True, eq=False)
class Candidate:
    """An unfitted pipeline, with a value for each setting that its trial is to choose."""

    reducer: Reducer
    classifier: Classifier
    scaling: str = "standard"
    treatment: Treatment = field(default_factory=Treatment)
    chosen: dict[str, Any] = field(default_factory=dict)  # those values, by dotted key
    device: str = "auto"

    @cached_property
    def takes_sparse(self) -> bool:
        """Whether sparse rows can stay sparse all the way to a narrow code, or to the end."""
        reducer, classifier = self.reducer.traits, self.classifier.traits
        if reducer.keeps_everything:
            return classifier.takes_sparse and self.treatment.code_scaling == "none"
        return reducer.takes_sparse and (classifier.takes_sparse or not classifier.tunes_encoder)

    @cached_property
    def nest(self) -> str:
        """The sharing key: equal for candidates whose codes all come from one fit."""
        return digest(self.reducer.nest(), self.scaling, self.takes_sparse)

    @cached_property
    def reducer_key(self) -> str:
        """Equal for candidates with the very same code."""
        sizes = [getattr(self.reducer, name, None) for name in self.reducer.size_settings]
        return digest(self.nest, sizes)


@dataclass(frozen=True, eq=False)
class Fit:
    """One candidate on one split."""

    trial: str  # its key
    number: int  # of the candidate within that trial
    candidate: Candidate
    split: Split
    keeps_model: bool = False
    leads: bool = False  # its epochs are the trial's live curve, by which a search prunes

    @property
    def key(self) -> tuple[str, int, str]:
        return self.trial, self.number, self.split.fingerprint

    @property
    def rows_key(self) -> tuple[str, str, bool]:
        """Equal for fits that read the same scaled rows."""
        return self.split.fingerprint, self.candidate.scaling, self.candidate.takes_sparse

    @property
    def nest_key(self) -> tuple[str, str]:
        return self.split.fingerprint, self.candidate.nest

    @property
    def reducer_key(self) -> tuple[str, str]:
        return self.split.fingerprint, self.candidate.reducer_key


@dataclass(frozen=True, eq=False)
class FittedReducer:
    key: tuple[str, str]  # a `Fit.reducer_key`
    reducer: Reducer
    size: int  # of its code
    seconds: float
    findings: Findings
    epochs: list[Epoch]


@dataclass(frozen=True, eq=False)
class Product:
    """What only the fit whose model is stored gives."""

    model: Model
    encoded_features: int
    details: dict[str, Array]  # small arrays for figures
    tables: dict[str, list[list[Any]]]
    unstorable: str | None  # why the model cannot be stored, if it cannot


@dataclass(frozen=True, eq=False)
class Fitted:
    key: tuple[str, int, str]  # a `Fit.key`
    size: int  # of the code
    predictions: dict[str, Predictions]  # by side: "val" and "test", where the split has them
    errors: dict[str, float]  # by side: the mean squared error of reconstruction, if there is one
    reducer_seconds: float
    classifier_seconds: float
    findings: list[Findings]
    epochs: list[Epoch]
    picked: list[str]  # the features that are the code, for a reducer that picks some
    product: Product | None


# Hears that a trial's work goes on (None) or that it has trained for an epoch, and answers
# whether to stop that trial.
Monitor = Callable[[str, Epoch | None], bool]
