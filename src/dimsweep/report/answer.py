"""The answer, in sentences."""

from collections.abc import Iterator
from itertools import islice

from dimsweep.metric_names import on_test, title
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.recommendation import Selection
from dimsweep.selection.summary import Section
from dimsweep.tracking.records import Tag

MAX_VERDICTS = 6


def headline(section: Section) -> str:
    """The whole answer in one sentence."""
    board, selection = section.board, section.selection
    if not selection:
        return sentences(section)[0]
    smallest, best = selection.smallest, selection.best
    features = smallest.mean("data/features") or 0
    metric = on_test(board.metric) if smallest.values(on_test(board.metric)) else board.metric
    score = f"{title(metric)} {smallest.final.mean(metric):.3f}"
    if smallest.is_baseline:
        if len(board.ranked) == 1:
            return f"With all {features:,.0f} features, the classifier scores {score}."
        return (
            f"No code is shown to be as good as all {features:,.0f} features, which score {score}."
        )
    size = f"{smallest.k:,.0f} number{'s' * (smallest.k != 1)} in place of {features:,.0f}"
    if smallest is best:
        lead = "The best setting, " if len(board.ranked) > 1 else "The setting "
        return (
            f"{lead}{_name(best)}{',' * (len(board.ranked) > 1)} keeps {size} and scores {score}."
        )
    return (
        f"Keep {size}: {_name(smallest)} scores {score}, and on validation rows it is within "
        f"{selection.tolerance:g} of the best setting, {_name(best)}."
    )


def sentences(section: Section) -> list[str]:
    board, selection = section.board, section.selection
    lines = list(_verdicts(section))
    if not board.ranked:
        return [*lines, "No trial finished with a result to rank."]
    if not selection:
        best = board.ranked[0]
        return [
            *lines,
            f"Best: {_name(best)}, {title(board.metric)} {best.mean(board.metric):.4g}.",
        ]
    lines.append(
        f"{'Best' if len(board.ranked) > 1 else 'Result'}: {_scores(section, selection.best)}"
    )
    if len({row.k for row in board.ranked}) > 1:
        lines += _smallest(section, selection)
    if selection.best.tuned_on_labels:
        fair = (row for row in board.ranked if not row.tuned_on_labels and not row.is_baseline)
        lines += [
            f"Best code not tuned on labels: {_scores(section, row)}" for row in islice(fair, 1)
        ]
    if baseline := section.baseline:
        lines.append(_against_baseline(section, selection.smallest, baseline))
    if section.front:
        lines.append(f"Pareto front: {', '.join(map(_name, section.front))}.")
    return lines


def _name(row: Row) -> str:
    name = row.name.replace("none", "no reduction", 1) if row.is_baseline else row.name
    return name + " (tuned on labels)" * row.tuned_on_labels


def _verdicts(section: Section) -> Iterator[str]:
    checked = [row for row in section.board.rows if row.tag_values(Tag.NOTE)]
    # Settings that differ only in their classifier share one network, and so one verdict.
    verdicts = {row.tag_values(Tag.NOTE)[0]: row for row in reversed(checked)}
    for verdict, row in sorted(verdicts.items(), key=lambda item: item[1].k)[:MAX_VERDICTS]:
        share = row.mean("equivalence/agreement")
        yield verdict + ("" if share is None else f" {share:.2%} of predictions agree with PCA's.")


def _scores(section: Section, row: Row) -> str:
    metric = section.board.metric
    text = _name(row)
    if (score := row.mean(metric)) is not None:
        text += f", {title(metric)} {score:.4f}"
    if row.values(on_test(metric)):
        test = section.estimate(row.final, "test")
        low, high = test.interval()
        text += f", {title(on_test(metric))} {test.value:.4f}{' after refit' * bool(row.refitted)}"
        known = len(test.influences) > 1
        text += f" (95%: {low:.3f} to {high:.3f})" if known else " (from one group: no interval)"
    return f"{text}."


def _smallest(section: Section, selection: Selection) -> Iterator[str]:
    smallest, within = selection.smallest, f"within {selection.tolerance:g} of the best"
    sizes = [row.k for row in section.board.ranked if not row.is_baseline]
    if smallest is not selection.best:
        yield f"Smallest code that is as good ({within}): {_scores(section, smallest)}"
    elif smallest.k > min(sizes) and not selection.undecided:
        yield f"Smallest code that is as good: the best itself. No smaller one is {within}."
    else:
        shown = "shown to be " * bool(selection.undecided)
        yield f"Smallest code that is {shown}as good: the best itself."
    if selection.undecided:
        low, high = selection.undecided[0].k, selection.undecided[-1].k
        which = f"k={low:g}" if low == high else f"some k from {low:g} to {high:g}"
        folded = smallest.params.get("data.folds", "None") != "None"
        folds = 5 if smallest.params.get("data.group", "None") == "None" else "N"
        cure = "More rows" if folded else f"data.folds={folds} scores on more rows, which"
        yield (
            f"The data cannot tell whether {which} is {'also ' * (smallest is not selection.best)}"
            f"{within}. {cure} may settle it, as may a wider search.tolerance."
        )
    improvable = selection.estimates[smallest].value < 1 - selection.tolerance
    if smallest.k == min(sizes) > 1:
        yield f"k={smallest.k:g} is at the lower edge of the range: a smaller code may do too."
    elif improvable and smallest.k == max(sizes) < (smallest.mean("data/features") or 0):
        yield f"k={smallest.k:g} is at the upper edge of the range: a larger code may do better."


def _against_baseline(section: Section, row: Row, baseline: Row) -> str:
    changes = [
        f"{title(metric)} {ours - theirs:+.4f}"
        for metric in (section.board.metric, on_test(section.board.metric))
        if (ours := row.mean(metric)) is not None and (theirs := baseline.mean(metric)) is not None
    ]
    return f"Against reducer=none, {_name(row)} changes {' and '.join(changes)}."
