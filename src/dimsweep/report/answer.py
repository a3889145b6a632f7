"""The recommendation, in sentences."""

from collections.abc import Iterator

from dimsweep.metric_names import on_test, title
from dimsweep.model_names import Kind
from dimsweep.report.contest import contest
from dimsweep.report.shrinkage import shrinkage
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.recommendation import Pick, Recommendation
from dimsweep.selection.summary import FEW_ROWS, Section
from dimsweep.selection.uncertainty import interval
from dimsweep.tracking.records import Tag
from dimsweep.wording import counted, listed

FEW_TO_JUDGE = 40  # held-out rows: on fewer, even a high score can be luck
SEEN = 0.0005  # a loss is given to three decimals
NOTICEABLE = 0.002  # a difference between two scores
VERDICT_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "inconclusive": "is unclear",
    "": "was measured",
}
KIND_OPENINGS = {
    Kind.LABEL_FREE: "Without labels",
    Kind.SUPERVISED: "With labels",
    Kind.FEATURES: "Original features",
}


def sentences(section: Section) -> list[str]:
    """The answer, one line for each thing to know. The first can stand alone as its headline."""
    board, answer = section.board, section.recommendation
    if not board.ranked:
        return ["No trial finished with a result to rank.", *_verdicts(section)]
    if not answer:
        best = board.ranked[0]
        score = f"{title(board.metric)} {best.mean(board.metric):.4g}"
        return [f"Best: {_name(best)}, {score}.", *_verdicts(section)]
    if not answer.smallest:
        return [_no_better_than_guessing(section, answer)]
    lines = [
        _what_to_keep(section, answer, answer.smallest),
        _what_to_expect(section, answer, answer.smallest),
        *_losses(section, answer, answer.smallest),
        *_other_kinds(section, answer, answer.smallest),
        *_best_and_baseline(section, answer, answer.smallest),
        *map(contest, answer.leads),
        *_range_advice(section, answer, answer.smallest),
    ]
    if section.front:
        lines.append(f"Pareto front: {', '.join(map(_name, section.front))}.")
    return [*lines, *_cautions(section), *_verdicts(section)]


def next_command(section: Section, model: str = "smallest") -> str | None:
    """What applies the recommended model, if there is one."""
    smallest = section.recommendation and section.recommendation.smallest
    if not smallest:
        return None
    new = section.dataset.get("example", "new.csv")
    if smallest.row.is_code:
        return f"dimsweep transform {model} {new} --output codes.parquet"
    return f"dimsweep predict {model} {new} --output labels.csv"


def _name(row: Row) -> str:
    if row.is_baseline:
        return row.name.replace(row.reducer, "no reduction", 1)
    return f"{row.name} (tuned on labels)" if row.uses_labels else row.name


def _method(row: Row) -> str:
    """Its name without its size, which the sentence gives."""
    return (
        _name(row)
        .replace(f" k={row.k:g}", "", 1)
        .replace(" (tuned on labels)", ", tuned on labels")
    )


def _score_name(section: Section) -> str:
    return title(section.ranking.score)


def _all_features(row: Row) -> str:
    if row.features == row.columns:
        return f"{row.features:,}"
    return f"{row.features:,} (encoded from {counted(row.columns, 'column')})"


def _no_better_than_guessing(section: Section, answer: Recommendation) -> str:
    tried, rows = len(section.board.ranked), answer.estimates[answer.best].rows
    allowing = f", allowing for the {tried:,} settings tried" if tried > 1 else ""
    hope = " More rows may change that." if rows < FEW_TO_JUDGE else ""
    return (
        f"On {counted(rows, 'held-out row')} the scores are no better than guessing{allowing}. "
        f"No code is recommended.{hope}"
    )


def _what_to_keep(section: Section, answer: Recommendation, smallest: Pick) -> str:
    row = smallest.row
    if not row.is_code:
        if len(section.board.ranked) == 1 or not answer.trades:
            why = "every code failed" if section.board.tally["failed"] else "no code was tried"
            return f"Nothing is reduced ({counted(row.features, 'number')} a row): {why}."
        which = "No code made without labels" if answer.by_kind else "No code"
        return f"{which} is as good as all {_all_features(row)} numbers."
    origin = (
        "" if row.features == row.columns else f", encoded from {counted(row.columns, 'column')}"
    )
    noun = "features" if row.kind is Kind.FEATURES else "numbers"
    size = f"{row.k:,.0f} of {row.features:,} {noun}{origin}"
    if row.is_baseline:
        size = f"all {_all_features(row)} numbers"
    if row.is_rounded:
        size += f", in {counted(round(row.code_bytes), 'byte')} a row"
    return f"Keep {size} ({_method(row)}): {shrinkage(row)}."


def _what_to_expect(section: Section, answer: Recommendation, smallest: Pick) -> str:
    expected, reference = smallest.expected, answer.reference
    span = "from one group: no interval"
    if expected.has_interval:
        span = f"95%: {expected.low:.3f} to {expected.high:.3f}"
    text = f"Expect {_score_name(section)} {expected.value:.3f} on new rows ({span})."
    if smallest.row.is_code and not reference.row.is_code:
        text += f" All {reference.row.features:,} give {reference.expected.value:.3f}."
    return text


def _losses(section: Section, answer: Recommendation, smallest: Pick) -> Iterator[str]:
    if smallest.row is not answer.reference.row:
        yield f"{_estimated_loss(section, answer, smallest)}; {_bound(answer, smallest)}."
        if answer.shown and answer.shown not in (smallest.row, answer.reference.row):
            yield f"Smallest code shown to lose under {answer.tolerance:g}: {_name(answer.shown)}."
    elif trade := _offered_trade(answer, smallest):
        yield f"The best trade: {_offer(section, trade)}, a loss of {trade.loss.estimate:.3f}."
    if answer.gain:
        yield f"Clearly better than no reduction: {_offer(section, answer.gain)}."


def _offered_trade(answer: Recommendation, smallest: Pick) -> Pick | None:
    """The one that stands in for a recommended code, where there is none."""
    return None if smallest.row.is_code else next(iter(answer.trades.values()), None)


def _estimated_loss(section: Section, answer: Recommendation, smallest: Pick) -> str:
    loss = smallest.loss.estimate
    against = " against the best" if answer.reference.row.is_code else ""
    text = f"The loss{against} is about {loss:.3f}" if loss >= SEEN else f"No loss{against} is seen"
    corrected = answer.reference.expected.value - smallest.expected.value
    if smallest.row.final.values(on_test(section.board.metric)):
        return f"{text} on validation rows"
    if corrected > max(loss, 0) + NOTICEABLE:
        link = "or" if loss >= SEEN else "but expect"
        return f"{text}, {link} {corrected:.3f} once the search's luck is taken out"
    return text


def _bound(answer: Recommendation, smallest: Pick) -> str:
    estimate, upper = answer.estimates[smallest.row], smallest.loss.upper
    evidence = counted(estimate.rows, "row")
    if 2 * len(estimate.influences) <= estimate.rows:
        evidence += f" in {counted(len(estimate.influences), 'group')}"
    if upper >= 0.5:
        return f"{evidence} are too few to set it any bound"
    if upper > answer.tolerance:
        return f"{evidence} can only show that it is under {upper:.3f}"
    return f"{evidence} show that it is under {max(upper, 0.001):.3f}"


def _offer(section: Section, pick: Pick) -> str:
    row = pick.row
    size = counted(round(row.k), "feature" if row.kind is Kind.FEATURES else "number")
    method = _method(row).removesuffix(", tuned on labels")
    return f"{size} ({method}), {_score_name(section)} {pick.expected.value:.3f}"


def _other_kinds(section: Section, answer: Recommendation, smallest: Pick) -> Iterator[str]:
    for kind, opening in KIND_OPENINGS.items():
        pick, trade = answer.by_kind.get(kind), answer.trades.get(kind)
        if pick and pick.row is not smallest.row and kind is not Kind.LABEL_FREE:
            yield f"{opening} ({kind.value}): {_offer(section, pick)}."
        elif trade and trade is not _offered_trade(answer, smallest):
            model = "" if kind is Kind.LABEL_FREE else f" ({kind.value})"
            yield f"{opening}: none is as good. The best trade{model}: {_offer(section, trade)}."
    code = f"The code of {smallest.row.reducer}"
    if fewest := answer.fewest_bytes:
        row = fewest.row
        yield (
            f"{code} can be stored in {counted(round(row.code_bytes), 'byte')} a row "
            f"(smallest-bytes: code_bits={row.params['code_bits']}), with {_score_name(section)} "
            f"{fewest.expected.value:.3f}: {shrinkage(row)}."
        )
    elif section.ranking.rounds_last and any(row.is_rounded for row in answer.estimates):
        size = counted(round(smallest.row.code_bytes), "byte")
        yield f"{code} takes {size} a row: with fewer bits it loses too much."


def _best_and_baseline(section: Section, answer: Recommendation, smallest: Pick) -> Iterator[str]:
    if section.ranking.reference == "best":
        opening = "Best" if len(section.board.ranked) > 1 else "Result"
        yield f"{opening}: {_scores(section, answer.best)}"
    baseline = answer.reference.row if not answer.reference.row.is_code else section.baseline
    if not baseline or not smallest.row.is_code:
        return
    metric = section.board.metric
    if baseline is not answer.reference.row:
        changes = [
            f"{title(each)} {ours - theirs:+.4f}"
            for each in (metric, on_test(metric))
            if (ours := smallest.row.mean(each)) is not None
            and (theirs := baseline.mean(each)) is not None
        ]
        yield f"Against reducer=none, {_name(smallest.row)} changes {' and '.join(changes)}."
    gains = (answer.best.mean(metric) or 0) > (baseline.mean(metric) or 0)
    baselines = {row.params.get("classifier.C") for row in section.board.rows if row.is_baseline}
    is_tuned = "classifier.C" in baseline.chosen or len(baselines) > 1
    if gains and "classifier.C" in baseline.params and not is_tuned:
        yield (
            f"That baseline is untuned (C={baseline.params['classifier.C']}), so a code's gain "
            "over it may not be real. 'dimsweep find' tunes both."
        )


def _scores(section: Section, row: Row) -> str:
    metric = section.board.metric
    text = f"{_name(row)}, {title(metric)} {row.mean(metric):.4f}"
    if row.final.values(on_test(metric)):
        test = interval(section.estimate(row.final, "test"))
        text += f", {title(on_test(metric))} {test.value:.4f}"
        if row.refitted:
            text += " after refit"
        if test.has_interval:
            text += f" (95%: {test.low:.3f} to {test.high:.3f})"
    return f"{text}."


def _range_advice(section: Section, answer: Recommendation, smallest: Pick) -> Iterator[str]:
    row = smallest.row
    sizes = {other.k for other in section.board.ranked if not other.is_baseline}
    if len(sizes) < 2:
        return
    widest = max(
        (other for other in section.board.ranked if not other.is_baseline), key=lambda r: r.k
    )
    can_improve = (widest.mean(section.board.metric) or 0) < 1 - answer.tolerance
    is_at_top = not row.is_code or (row is answer.reference.row and row.k == widest.k)
    if row.is_code and row.k == min(sizes) > 1:
        yield f"k={row.k:g} is at the lower edge of the range: a smaller code may do too."
    elif is_at_top and can_improve and widest.k < widest.largest_k:
        yield f"k={widest.k:g} is at the upper edge of the range: a larger code may do better."
    is_unsure = smallest.loss.upper > answer.tolerance
    if is_unsure and not row.is_folded and answer.estimates[row].rows < 1000:
        yield "One small validation set judged this. data.folds=5 scores on every row."


def _cautions(section: Section) -> Iterator[str]:
    yield from section.dataset.get("cautions", ())
    if rare := section.rare_classes:
        which = "class" if len(rare) == 1 else "classes"
        yield f"Too small to judge (under {FEW_ROWS} held-out rows): the {which} {listed(rare, 5)}."
    yield from section.ranking.left_out


def _verdicts(section: Section) -> Iterator[str]:
    """One line on all the linear autoencoders. Each run holds its own figures."""
    checked = [row for row in section.board.rows if row.values("equivalence/max_angle_deg")]
    if not checked:
        return
    sizes: dict[str, list[str]] = {}
    for row in sorted(checked, key=lambda row: row.k):
        verdict = VERDICT_WORDS[[*row.tag_values(Tag.VERDICT), ""][0]]
        sizes.setdefault(verdict, []).append(f"{row.k:g}")
    outcomes = (f"{verdict} at k={listed(dict.fromkeys(ks))}" for verdict, ks in sizes.items())
    angle = max(max(row.values("equivalence/max_angle_deg")) for row in checked)
    text = (
        f"The linear autoencoder's equivalence with PCA {', '.join(outcomes)}: "
        f"largest angle {angle:.2g} degrees"
    )
    if shares := [share for row in checked for share in row.values("equivalence/agreement")]:
        text += f", and {min(shares):.2%} of predictions agree"
    yield f"{text}."
