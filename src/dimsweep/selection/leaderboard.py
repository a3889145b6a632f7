"""Groups runs into settings, and settings into boards that can be ranked together."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from math import fsum, inf
from statistics import stdev

from dimsweep.metric_names import badness
from dimsweep.model_names import Kind
from dimsweep.tracking.records import Run, Tag

# Params that tell a setting's repeats apart.
NOT_SETTINGS = {"seed", "data.seed", "data.fold", "refit"}
OUTCOMES = ("failed", "pruned", "interrupted", "running", "finished")


UNROUNDED_BYTES = POSITION_BYTES = 4


@dataclass(eq=False)
class Row:
    """One setting."""

    runs: list[Run]  # one for each seed and split
    refits: list[Run] = field(default_factory=list)

    @cached_property
    def outcome(self) -> str:
        return min((run.outcome for run in self.runs), key=OUTCOMES.index)

    @cached_property
    def name(self) -> str:
        return self.runs[0].tags.get(Tag.SETTING_NAME, self.runs[0].name)

    @property
    def params(self) -> dict[str, str]:
        return self.runs[0].params

    @cached_property
    def k(self) -> float:
        size = self.mean("k")
        stated = self.params.get("reducer.k", "")
        return size if size is not None else int(stated) if stated.isdigit() else inf

    @cached_property
    def code_bytes(self) -> float:
        return self.mean("code_bytes") or UNROUNDED_BYTES * self.k

    @property
    def columns(self) -> int:
        return round(self.mean("data/features") or 0)

    @property
    def features(self) -> int:
        """How many numbers a row has, once its text columns are encoded."""
        return round(self.mean("data/encoded_features") or self.columns)

    @property
    def unrounded_input_bytes(self) -> int:
        return UNROUNDED_BYTES * self.features

    @property
    def sparse_input_bytes(self) -> float | None:
        """What a row takes as values and their positions, if the input is sparse."""
        entries = self.mean("data/entries_per_row")
        return None if entries is None else entries * (UNROUNDED_BYTES + POSITION_BYTES)

    @property
    def largest_k(self) -> int:
        """The widest code of its reducer that would be smaller than the input."""
        return int(self.runs[0].tags.get(Tag.LARGEST_K, self.features - 1))

    @property
    def reducer(self) -> str:
        return self.params.get("reducer", "")

    @property
    def is_baseline(self) -> bool:
        return self.runs[0].traits.keeps_everything

    @property
    def is_rounded(self) -> bool:
        return self.code_bytes < UNROUNDED_BYTES * self.k

    @property
    def is_code(self) -> bool:
        """Whether it stores rows in any other way than as they are."""
        return not self.is_baseline or self.is_rounded

    @property
    def uses_labels(self) -> bool:
        return self.runs[0].traits.uses_labels

    @property
    def kind(self) -> Kind:
        if self.runs[0].traits.picks_features:
            return Kind.FEATURES
        return Kind.SUPERVISED if self.uses_labels else Kind.LABEL_FREE

    @property
    def is_folded(self) -> bool:
        return self.params.get("data.folds", "None") != "None"

    @property
    def chosen(self) -> list[str]:
        """The params that each trial chose on its held-out rows."""
        return self.runs[0].tags.get(Tag.CHOSEN, "").split()

    @property
    def around_reducer(self) -> dict[str, str]:
        """What was asked of the scaling and the classifier."""
        return {
            key: "auto" if key in self.chosen else value
            for key, value in self.params.items()
            if key.partition(".")[0] in ("scaling", "code_scaling", "classifier")
        }

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs if metric in run.metrics]

    def mean(self, metric: str) -> float | None:
        values = self.values(metric)
        return fsum(values) / len(values) if values else None

    def spread(self, metric: str) -> float | None:
        values = self.values(metric)
        return stdev(values) if len(values) > 1 else None

    def tag_values(self, tag: str) -> list[str]:
        return list(dict.fromkeys(run.tags[tag] for run in self.runs if tag in run.tags))

    @cached_property
    def refitted(self) -> "Row | None":
        finished = [run for run in self.refits if run.finished]
        return Row(finished) if finished else None

    @property
    def final(self) -> "Row":
        """What a user would deploy: the refit if there is one."""
        return self.refitted or self


@dataclass(eq=False)
class Board:
    """Settings that were scored on the same data and the same splits."""

    rows: list[Row]  # best first, then those that cannot be ranked
    ranked: list[Row]
    metric: str

    @cached_property
    def keys(self) -> list[str]:
        """The settings that differ between rows. What merely follows from an option is left out."""
        seen: dict[tuple[str, str], set[str]] = {}
        for row in self.rows:
            automatic = row.runs[0].tags.get(Tag.AUTOMATIC, "").split()
            params = row.params
            for key, value in params.items():
                group, dot, _ = key.partition(".")
                option = params.get(group, "") if dot else ""
                seen.setdefault((key, option), set()).add("auto" if key in automatic else value)
        differing = {key for (key, _), values in seen.items() if len(values) > 1}
        if any(row.params.get("reducer.k", "None") != "None" for row in self.rows):
            differing.add("reducer.k")
        differing -= {key for key in differing - {"reducer.k"} if self._follows_k(key)}
        kept = (key for key in differing - NOT_SETTINGS if not key.startswith("data"))
        return sorted(kept, key=lambda key: (not key.startswith("reducer"), key))

    def _follows_k(self, key: str) -> bool:
        """Whether it only passes the code size on, as `n_components: ${.k}` does."""
        pairs = {(r.params[key], r.params.get("reducer.k")) for r in self.rows if key in r.params}
        shapes = {re.sub(rf"\b{k}\b", "k", value) for value, k in pairs}
        return key.startswith("reducer.") and len(shapes) == 1 < len(pairs)

    @property
    def repeats(self) -> int:
        return max(len(row.runs) for row in self.rows)

    @property
    def tally(self) -> Counter[str]:
        return Counter(run.outcome for row in self.rows for run in row.runs + row.refits)

    @property
    def label(self) -> str:
        """Says what sets this board apart from others."""
        runs = self.rows[0].runs
        params = runs[0].params
        words = [params.get("data.path", "None").replace("None", "") or params.get("data", "data")]
        for key in ("data.seed", "data.validation", "data.test", "data.folds"):
            values = dict.fromkeys(run.params.get(key, "None") for run in runs)
            if list(values) != ["None"]:
                words.append(f"{key.removeprefix('data.')}={','.join(values)}")
        return f"{' '.join(words)} (content {runs[0].tags[Tag.DATA][:6]})"


def natural(text: str) -> list[tuple[int, float | str]]:
    """Sorts the numbers within a text as numbers."""
    parts = re.split(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)", text)
    return [(0, float(part)) if n % 2 else (1, part) for n, part in enumerate(parts)]


def make_rows(runs: list[Run]) -> list[Row]:
    """A trial that was attempted more than once counts once: by its latest finished run, if any."""
    attempts = sorted(runs, key=lambda run: (run.finished, run.start_time))
    settings: dict[str, list[Run]] = {}
    for run in {run.tags[Tag.KEY]: run for run in attempts}.values():
        settings.setdefault(run.tags[Tag.SETTING], []).append(run)
    rows = []
    for group in settings.values():
        if len(group) > 1:
            group.sort(key=lambda run: natural(run.name))
        plain, refits = ([run for run in group if run.is_refit is refit] for refit in (False, True))
        rows.append(Row(plain, refits) if plain else Row(refits))
    return rows


def comparability(row: Row) -> tuple[str, frozenset[str]]:
    return row.runs[0].tags[Tag.DATA], frozenset(run.tags[Tag.SPLIT] for run in row.runs)


def make_boards(runs: list[Run], metric: str) -> list[Board]:
    groups: dict[tuple[str, frozenset[str]], list[Row]] = {}
    for row in make_rows(runs):
        groups.setdefault(comparability(row), []).append(row)
    own = {key: list(rows) for key, rows in groups.items()}
    # A setting that was also scored on further splits still competes on the ones that it shares.
    for (data, fewer), (same, more) in permutations(list(groups), 2):
        if data == same and fewer < more:
            groups[data, fewer] += [
                Row(
                    *(
                        [r for r in part if r.tags[Tag.SPLIT] in fewer]
                        for part in (row.runs, row.refits)
                    )
                )
                for row in own[same, more]
            ]
    return sorted(
        (_board(rows, metric) for rows in groups.values()), key=lambda b: natural(b.label)
    )


def _board(rows: list[Row], metric: str) -> Board:
    scores = {row: row.mean(metric) for row in rows if row.outcome == "finished"}
    # Rounded, so that the order of a sum cannot break a tie that the smaller code should win.
    order = {
        row: (round(badness(metric, score), 12), row.code_bytes, row.name)
        for row, score in scores.items()
        if score is not None
    }
    ranked = sorted(order, key=order.__getitem__)
    rest = sorted(
        (row for row in rows if row not in order), key=lambda r: (r.outcome, natural(r.name))
    )
    return Board(ranked + rest, ranked, metric)
