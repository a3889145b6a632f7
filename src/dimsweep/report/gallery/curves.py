"""Scores and errors against the size of the code."""

from collections.abc import Callable, Iterator

import numpy as np

from dimsweep.arrays import Array
from dimsweep.figures.axes import base_for
from dimsweep.figures.charts import Level, Plot, Spot, Trace
from dimsweep.figures.style import DASHES
from dimsweep.metric_names import title
from dimsweep.report.gallery.exhibit import Exhibit, Palette, name_of, recommended, uncompressed
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section, Summary
from dimsweep.selection.uncertainty import interval
from dimsweep.wording import listed

MAX_LINES = 8
MAX_MARKED = 40  # points of a line
K_TITLE, BYTES_TITLE = "numbers kept (k)", "bytes a row"
Size = Callable[[Row], float]


def _k(row: Row) -> float:
    return row.k


def _bytes(row: Row) -> float:
    return row.code_bytes


def main_curve(summary: Summary) -> Plot | None:
    """Score against size, for the section that the answer comes from. None for a single code."""
    found = score_curve(summary.decisive[0], Palette(summary)) if summary.decisive else ()
    return next((exhibit.chart for exhibit in found if isinstance(exhibit.chart, Plot)), None)


def score_curve(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """Against k or, where bits were swept beside it, against bytes."""
    rows = [row for row in section.board.ranked if row.is_code]
    if section.ranking.rounds_last:
        rows = [row for row in rows if not row.is_rounded]
    metric, by_bytes = section.board.metric, any(row.is_rounded for row in rows)
    if not rows or (len(rows) == 1 and not uncompressed(section)):
        return
    size, lines = _bytes if by_bytes else _k, _lines(rows, by_classifier=True)
    caption = "Each point is the best setting of that size."
    traces: list[Trace] = []
    if by_bytes:
        caption = "Lines join the settings that no smaller one of their reducer beats."
        for own in lines.values():
            points = np.column_stack(_values(own, size, metric))
            traces.append(Trace.cloud("", points, palette.colour(own[0])))
        lines = {label: _unbeaten(own) for label, own in lines.items()}
    traces += _traces(lines, size, metric, palette)
    x_title = BYTES_TITLE if by_bytes else K_TITLE
    plot = _plot(
        section, traces, x_title, _spot(section, "recommended", recommended(section), size)
    )
    yield Exhibit(
        "score_vs_bytes" if by_bytes else "score_vs_k",
        "Score against bytes" if by_bytes else "Score against code size",
        f"{caption} {_reading(section, plot)}".strip(),
        told(plot),
        plot,
    )


def rounding_curve(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """The recommended code with fewer and fewer bits, where bits were tried last."""
    chosen, answer = recommended(section), section.recommendation
    if not (chosen and answer and section.ranking.rounds_last):
        return
    rows = [row for row in section.board.ranked if row.is_rounded and row.k == chosen.k]
    if not rows:
        return
    traces = _traces({name_of(chosen): [chosen, *rows]}, _bytes, section.board.metric, palette)
    fewest = answer.fewest_bytes.row if answer.fewest_bytes else chosen
    plot = _plot(section, traces, BYTES_TITLE, _spot(section, "fewest bytes", fewest, _bytes))
    bits = sorted({int(row.params["code_bits"]) for row in (chosen, *rows)})
    caption = f"{name_of(chosen)}, with {listed(bits)} bits for each number. A row is whole bytes."
    yield Exhibit("score_vs_bytes", "Score against bytes", caption, told(plot), plot)


def error_curve(section: Section, palette: Palette) -> Iterator[Exhibit]:
    metric = "val/reconstruction_mse"
    rows = [row for row in section.board.ranked if row.values(metric) and not row.is_baseline]
    rows = [row for row in rows if not row.is_rounded]
    if len({row.k for row in rows}) < 2 or metric == section.board.metric:
        return
    traces = _traces(_lines(rows, by_classifier=False), _k, metric, palette)
    sizes = np.array([row.k for row in rows])
    plot = Plot(traces, K_TITLE, title(metric), x_base=base_for(sizes, 2))
    caption = "The mean squared error of validation rows rebuilt from their codes, in input units."
    yield Exhibit("error_vs_k", "Reconstruction error", caption, told(plot), plot)


def _lines(rows: list[Row], *, by_classifier: bool) -> dict[str, list[Row]]:
    """The rows of each line, by its label."""
    pairings = {(row.reducer, row.params["classifier"]) for row in rows}
    names_classifier = by_classifier and len({classifier for _, classifier in pairings}) > 1
    lines: dict[str, list[Row]] = {}
    for row in rows:
        label = "no reduction, rounded" if row.is_baseline else row.reducer
        if names_classifier and len(pairings) <= MAX_LINES:
            label += f" + {row.params['classifier']}"
        if row.uses_labels:
            label += " (uses labels)"
        lines.setdefault(label, []).append(row)
    return dict(sorted(lines.items()))


def _unbeaten(rows: list[Row]) -> list[Row]:
    """Of rows that come best first, those that are smaller than every better one."""
    kept = rows[:1]
    for row in rows:
        if row.code_bytes < kept[-1].code_bytes:
            kept.append(row)
    return kept


def _values(rows: list[Row], size: Size, metric: str) -> tuple[Array, Array]:
    return np.array([*map(size, rows)], float), np.array([r.mean(metric) for r in rows], float)


def _traces(lines: dict[str, list[Row]], size: Size, metric: str, palette: Palette) -> list[Trace]:
    """Each line's rows come best first, and the first of each size is drawn."""
    traces = []
    reducers: list[str] = []
    for label, rows in lines.items():
        leaders = {size(row): row for row in reversed(rows)}
        x, y = _values([leaders[each] for each in sorted(leaders)], size, metric)
        marker = palette.marker(rows[0]) if len(x) <= MAX_MARKED else None
        dash = reducers.count(rows[0].reducer) % len(DASHES)
        reducers.append(rows[0].reducer)
        traces.append(Trace(label, x, y, palette.colour(rows[0]), marker, dash))
    return traces


def _spot(section: Section, role: str, row: Row | None, size: Size) -> Spot | None:
    if not row or not row.is_code:
        return None
    score = interval(section.estimate(row))
    span = (score.low, score.high) if score.has_interval else None
    return Spot(f"{role}: {name_of(row)}", size(row), score.value, span)


def _plot(section: Section, traces: list[Trace], x_title: str, spot: Spot | None) -> Plot:
    metric, answer, baseline = section.board.metric, section.recommendation, uncompressed(section)
    level = band = None
    if answer and answer.beats_guessing:
        standard = answer.estimates[answer.reference.row].value
        band = standard - answer.tolerance, standard
        level = Level(f"best: {name_of(answer.reference.row)}", standard, band)
    if baseline and (score := baseline.mean(metric)) is not None:
        level = Level(f"no reduction (all {baseline.features:,})", score, band)
    base = base_for(np.concatenate([trace.x for trace in traces]), 2)
    # Close up, the luck of guesses would look like a finding.
    whole = (0, 1) if answer and not answer.beats_guessing else ()
    return Plot(traces, x_title, title(metric), level, spot, x_base=base, y_includes=whole)


def _reading(section: Section, plot: Plot) -> str:
    hints = []
    if plot.level and plot.level.band:
        hints.append(
            f"A code that reaches the grey band loses at most {section.ranking.tolerance:g}."
        )
    if plot.spot and plot.spot.interval:
        hints.append("The bar through the ring is that score's 95% interval.")
    return " ".join(hints)


def told(plot: Plot) -> str:
    """The curve in words."""
    parts = [f"{plot.y_title} against {plot.x_title}"]
    for trace in (trace for trace in plot.traces if trace.label):
        ends = (f"{trace.y[end]:.3g} at {trace.x[end]:g}" for end in (0, -1))
        parts.append(f"{trace.label}: {' to '.join(dict.fromkeys(ends))}")
    if plot.level:
        parts.append(f"{plot.level.label}: {plot.level.value:.3g}")
    if plot.spot:
        parts.append(f"{plot.spot.label}, with {plot.spot.y:.3g}")
    return f"{'; '.join(parts)}."
