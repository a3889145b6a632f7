"""How a sweep wants its settings ranked and judged. It is stored with the sweep."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Ranking:
    metrics: list[str] = field(default_factory=lambda: ["val/f1_macro"])
    tolerance: float = 0.01
    reference: str = "best"  # or "none": the uncompressed baseline
    winner: str = "best"  # or another of MODEL_NAMES: what refit and register take
    # "estimated": a code is as good if its estimated loss is within the tolerance.
    # "shown": only if the bound on its loss is.
    rule: str = "estimated"
    rounds_last: bool = False  # k is chosen on unrounded codes, and only then are bits tried
    adaptive: bool = False
    published: int = 0  # how many published entries the sweep holds
    left_out: list[str] = field(default_factory=list)  # a sentence on each option not tried

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def score(self) -> str:
        """The metric without its side, as in f1_macro."""
        return self.metric.partition("/")[2]
