"""What a sweep with automatic axes tries next, given the recommendation so far."""

from collections.abc import Iterator

from dimsweep.config.branch import CODE_BITS, CODE_SIZE
from dimsweep.digest import digest
from dimsweep.model_names import Kind
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.recommendation import Recommendation
from dimsweep.selection.summary import Summary
from dimsweep.sweep.planner import Planner, Setting
from dimsweep.sweep.sizes import between
from dimsweep.tracking.records import Tag

FEWER_BITS, LAST_RESORT = (8, 4, 2, 1), (16,)


def closer_sizes(planner: Planner, visited: dict[str, Setting], summary: Summary) -> list[Setting]:
    """For each curve of score against k, a size between the two that bracket its answer."""
    settings: list[Setting] = []
    for answer in _answers(summary):
        curves: dict[str, list[Row]] = {}
        for row in sorted(answer.estimates, key=lambda row: row.k):
            setting = _setting_of(row, visited)
            if CODE_SIZE in planner.branches[setting.branch].automatic:
                others = {k: v for k, v in setting.values.items() if k != CODE_SIZE}
                curves.setdefault(digest(setting.branch, others), []).append(row)
        for rows in curves.values():
            first = _setting_of(rows[0], visited)
            limit = planner.useful_k(planner.branches[first.branch], first.values)
            settings += (
                planner.setting(first.branch, first.values | {CODE_SIZE: k})
                for k in _sizes_to_try(rows, answer, limit)
            )
    return _new(settings, visited)


def _sizes_to_try(rows: list[Row], answer: Recommendation, limit: int) -> list[int]:
    """`rows` are one curve, smallest first. Only sizes that could change the answer count."""
    enough = next((int(row.k) for row in rows if row in answer.as_good), None)
    smaller = [row for row in rows if enough is None or row.k < enough]
    if not smaller:
        return []
    too_small, is_shown = int(smaller[-1].k), answer.losses[smaller[-1]].lower > 0
    if enough is None:
        sizes = [min(2 * too_small, limit)] if too_small < limit else []
    else:
        middle = between(too_small, enough, is_shown=is_shown)
        sizes = [middle] if middle else []
    rival = answer.by_kind.get(rows[0].kind)
    return [k for k in sizes if not rival or k < rival.row.k]


def fewer_bits(planner: Planner, visited: dict[str, Setting], summary: Summary) -> list[Setting]:
    """The recommended code with fewer bits for each number, and with all else that it chose."""
    settings: list[Setting] = []
    for answer in _answers(summary):
        assert answer.smallest
        row = answer.smallest.row
        setting = _setting_of(row, visited)
        is_automatic = CODE_BITS in planner.branches[setting.branch].automatic
        if not is_automatic or not row.is_code or row.kind is not Kind.LABEL_FREE:
            continue
        has_failed = not answer.fewest_bytes and any(each.is_rounded for each in answer.estimates)
        chosen = setting.trials[0].chosen_in(row.runs[0])
        settings += (
            planner.setting(setting.branch, setting.values | chosen | {CODE_BITS: bits})
            for bits in (LAST_RESORT if has_failed else FEWER_BITS)
        )
    return _new(settings, visited)


def _answers(summary: Summary) -> Iterator[Recommendation]:
    for section in summary.sections:
        if section.recommendation and section.recommendation.beats_guessing:
            yield section.recommendation


def _setting_of(row: Row, visited: dict[str, Setting]) -> Setting:
    return visited[row.runs[0].tags[Tag.SETTING]]


def _new(settings: list[Setting], visited: dict[str, Setting]) -> list[Setting]:
    return list({each.key: each for each in settings if each.key not in visited}.values())
