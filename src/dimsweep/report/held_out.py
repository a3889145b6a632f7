"""What the held-out rows say of a setting, class by class."""

from dataclasses import dataclass

import numpy as np

from dimsweep import scoring
from dimsweep.arrays import Array
from dimsweep.metric_names import class_metrics
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section
from dimsweep.wording import counted

SIDES = {"val": "validation", "test": "test"}


@dataclass(frozen=True, eq=False)
class HeldOut:
    classes: list[str]
    counts: Array  # (true class, predicted class)
    rows: dict[str, int]  # how many come from "val" and from "test"

    @classmethod
    def of(cls, section: Section, row: Row) -> "HeldOut":
        """Every held-out row once: by the first repeat that scored it."""
        classes = section.details(row)["classes"].tolist()
        counts, rows = np.zeros((len(classes),) * 2, int), dict.fromkeys(SIDES, 0)
        seen = [np.zeros(0, int)]
        for details in map(section.evidence.details, row.runs):
            earlier = np.concatenate(seen)
            for side in (side for side in SIDES if f"{side}_rows" in details):
                seen.append(details[f"{side}_rows"])
                is_new = ~np.isin(seen[-1], earlier)
                labels, predicted = details[f"{side}_labels"], details[f"{side}_predicted"]
                counts += scoring.confusion(labels[is_new], predicted[is_new], len(classes))
                rows[side] += int(is_new.sum())
        return cls(classes, counts, rows)

    @property
    def sizes(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def f1(self) -> Array:
        return scoring.per_class(self.counts, "f1_macro")

    @property
    def origin(self) -> str:
        """As in "180 validation rows and 359 test rows"."""
        return " and ".join(
            counted(count, f"{SIDES[side]} row") for side, count in self.rows.items() if count
        )


class ClassScores:
    """Each class's F1 on the test rows or, where there are none, on the validation rows."""

    def __init__(self, section: Section) -> None:
        self._section, ranked = section, section.board.ranked
        self.side = "test" if ranked and ranked[0].values("test/f1_macro") else "val"
        classes = section.details(ranked[0])["classes"].tolist() if ranked else []
        self._stored = class_metrics(classes)  # MLflow allows few signs in a name
        # By column name. The prefix keeps a class called `k` apart from the code size.
        self.classes: dict[str, str] = {f"{self.side}/f1/{name}": name for name in classes}
        self._numbers = {name: number for number, name in enumerate(self.classes)}
        self._computed: dict[Row, list[Array]] = {}

    def values(self, row: Row, name: str) -> list[float]:
        """One for each of the row's repeats that met the class."""
        number = self._numbers[name]
        if self.side == "test":
            return row.values(self._stored[number])
        if row not in self._computed:
            self._computed[row] = self._on_validation_rows(row)
        return [float(f1[number]) for f1 in self._computed[row] if not np.isnan(f1[number])]

    def _on_validation_rows(self, row: Row) -> list[Array]:
        scores = []
        for run in (run for run in row.runs if "val/f1_macro" in run.metrics):
            details = self._section.evidence.details(run)
            counts = scoring.confusion(
                details["val_labels"], details["val_predicted"], len(self.classes)
            )
            f1 = scoring.per_class(counts, "f1_macro")
            scores.append(np.where(scoring.present(counts), f1, np.nan))
        return scores
