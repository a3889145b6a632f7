"""The autoencoders that one training serves: equal ones, or ordered ones that differ only in k."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dimsweep.estimator import Epoch, Findings, Lesson, Pruned
from dimsweep.inference.network import EncoderDecoder
from dimsweep.networks.learner import Learner
from dimsweep.reducers.autoencoders.network_data import NetworkData

if TYPE_CHECKING:
    from dimsweep.reducers.autoencoders.network_reducer import NetworkReducer


@dataclass(frozen=True)
class TrainedNetwork:
    """What one training gave, before any cut."""

    nest: str
    network: EncoderDecoder
    findings: Findings
    epochs: list[Epoch]


class Nest:
    """`settled` has a settled copy of each member, under its position in the lesson."""

    def __init__(
        self, lesson: Lesson, data: NetworkData, settled: dict[int, "NetworkReducer"]
    ) -> None:
        self._lesson, self._data, self._settled = lesson, data, settled
        self._leader = next(iter(settled.values()))
        self._epochs: list[Epoch] = []
        self._stopping: set[int] = set()  # the members that have asked to stop
        self.learner: Learner | None = None  # none if an earlier training serves
        earlier: TrainedNetwork | None = getattr(lesson.context.earlier, "trained_", None)
        self._earlier = earlier if earlier and earlier.nest == self._leader.nest() else None
        if not self._earlier:
            self.learner = self._leader.learner(data, self._tell)

    def finish(self) -> dict[int, Exception | None]:
        """Once the learner is trained, fit the members. Return what stopped each, if anything."""
        outcome = self._outcome()
        if isinstance(outcome, Exception):
            return dict.fromkeys(self._settled, outcome)
        for index, settled in self._settled.items():
            reducer, network = self._lesson.reducers[index], outcome.network
            reducer.n_features_in_, reducer.trained_ = self._data.shape.features, outcome
            reducer.step_ = network.first(settled.k) if settled.traits.nested else network
        return dict.fromkeys(self._settled)

    def _tell(self, epoch: Epoch) -> bool:
        """Every member hears each epoch, and training stops once all have asked for that."""
        self._epochs.append(epoch)
        self._stopping |= {i for i in self._settled if self._lesson.context.report(i, epoch)}
        return len(self._stopping) == len(self._settled)

    def _outcome(self) -> TrainedNetwork | Exception:
        if self._earlier:
            # Its epochs are told again, so that a run is the same whenever it was fitted.
            stopped = any(self._tell(epoch) for epoch in self._earlier.epochs)
            return Pruned() if stopped else self._earlier
        learner, leader = self.learner, self._leader
        assert learner
        if learner.error:
            return learner.error
        network = leader.network(learner.layers, self._data)
        findings = leader.describe(learner, self._data)
        return TrainedNetwork(leader.nest(), network, findings, self._epochs)


def nests_of(lesson: Lesson) -> list[Nest]:
    """Sort a lesson's reducers into nests, each with its network ready to be trained."""
    data = NetworkData(lesson.X, lesson.context)
    members: dict[str, dict[int, NetworkReducer]] = defaultdict(dict)
    for index, reducer in enumerate(lesson.reducers):
        settled = replace(reducer, **reducer.settle(data.shape))
        members[settled.nest()][index] = settled
    return [Nest(lesson, data, settled) for settled in members.values()]
