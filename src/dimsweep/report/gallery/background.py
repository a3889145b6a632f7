"""Figures of how the search and the fits went."""

from collections.abc import Iterator

import numpy as np

from dimsweep.figures import networks
from dimsweep.figures.axes import base_for
from dimsweep.figures.charts import Bars, BarSet, Plot, Spot, Trace
from dimsweep.figures.style import INK, MUTED
from dimsweep.metric_names import is_score, title
from dimsweep.report.gallery.exhibit import Exhibit, Palette, shown_code
from dimsweep.report.gallery.importance import setting_importance
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section
from dimsweep.wording import listed

MAX_NETWORKS = 3
MAX_POINTS = 300
PHASES = {  # by the curve's name in a run's details
    "curve_": ("loss_curves", "Reconstruction loss"),
    "curve_tuning": ("tuning_curves", "Loss while tuning on labels"),
}


def _by_reducer(points: dict[Row, tuple[float | None, ...]], palette: Palette) -> list[Trace]:
    traces = []
    for reducer in sorted({row.reducer for row in points}):
        rows = [row for row in points if row.reducer == reducer]
        x, y = np.array([points[row] for row in rows], float).T
        traces.append(Trace(reducer, x, y, palette.colour(rows[0]), palette.marker(rows[0]), None))
    return traces


def search_course(section: Section, palette: Palette) -> Iterator[Exhibit]:
    board, metric = section.board, section.board.metric
    if not section.ranking.adaptive:
        return
    tried = sorted(board.rows, key=lambda row: section.place(row)["number"])
    ranked = set(board.ranked)
    points = {row: (n, row.mean(metric)) for n, row in enumerate(tried, 1) if row in ranked}
    numbers, values = np.array(list(points.values()), float).T
    best = (np.maximum if is_score(metric) else np.minimum).accumulate(values)
    steps = Trace("best so far", numbers.repeat(2)[1:], best.repeat(2)[:-1], INK, marker=None)
    caption = "Each setting, in the order that it was tried."
    if stopped := len(tried) - len(points):
        caption += f" Left out are {stopped:,} that were pruned or did not finish."
    yield Exhibit(
        "search_history",
        "Search history",
        caption,
        f"The best of {len(tried):,} settings came as number {points[board.ranked[0]][0]}.",
        Plot([steps, *_by_reducer({**points}, palette)], "setting", title(metric)),
    )
    if shares := setting_importance(board):
        yield Exhibit(
            "importance",
            "Setting importance",
            "Optuna's estimate of each setting's share in reaching a good score.",
            f"The settings, from the most important down: {listed(shares)}.",
            Bars(list(shares), [BarSet("", list(shares.values()), MUTED)], ".0%", full=1),
        )


def pareto_front(section: Section, palette: Palette) -> Iterator[Exhibit]:
    if not section.front:
        return
    first, second = section.ranking.metrics[:2]
    points = {row: (row.mean(second), row.mean(first)) for row in section.board.ranked}
    x, y = np.array([points[row] for row in reversed(section.front)], float).T
    front = Trace("Pareto front", x.repeat(2)[1:], y.repeat(2)[:-1], INK, marker=None)
    traces = [front, *_by_reducer({**points}, palette)]
    base = base_for(np.concatenate([trace.x for trace in traces]), 2 if second == "k" else 10)
    yield Exhibit(
        "pareto",
        "Pareto front",
        "The line joins the settings that nothing beats on both counts.",
        f"On the front are {listed(row.name for row in section.front)}.",
        Plot(traces, title(second), title(first), x_base=base),
    )


def variance(section: Section, palette: Palette) -> Iterator[Exhibit]:
    code = shown_code(section)
    if not code or "variance_shares" not in (details := section.details(code)):
        return
    totals, k = 100 * np.cumsum(details["variance_shares"]), round(code.k)
    if not 1 < len(totals) >= k:
        return
    sizes = np.unique(np.geomspace(1, len(totals), MAX_POINTS).round().astype(int))
    line = Trace("", sizes, totals[sizes - 1], palette.colour(code), marker=None)
    kept = f"{code.name} keeps {totals[k - 1]:.1f}% of the variance."
    spot = Spot("", k, float(totals[k - 1]))
    plot = Plot(
        [line], "numbers kept (k)", "variance kept, %", spot=spot, x_base=base_for(sizes, 2)
    )
    yield Exhibit("variance", "Cumulative variance", kept, kept, plot)


def training(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """Of each reducer's network at the size nearest to the recommended one."""
    code = shown_code(section) or section.board.ranked[0]
    trained = [row for row in (code, *section.board.ranked) if row.values("train/loss")]
    nearest = min((row.k for row in trained), key=lambda k: abs(k - code.k), default=None)
    for key, (stem, heading) in PHASES.items():
        rows: dict[str, Row] = {}
        for row in trained:
            if row.k == nearest and row.reducer not in rows and key in section.details(row):
                rows[row.reducer] = row
        traces = []
        for row in list(rows.values())[:MAX_NETWORKS]:
            epochs, on_training, on_validation = section.details(row)[key].T
            colour = palette.colour(row)
            traces.append(Trace(f"{row.name}, training", epochs, on_training, colour, None, 2))
            if np.isfinite(on_validation).any():
                traces.append(Trace(f"{row.name}, validation", epochs, on_validation, colour, None))
        if traces:
            ends = listed(f"{trace.y[-1]:.3g} for {trace.label}" for trace in traces)
            base = base_for(np.concatenate([trace.y for trace in traces]), 10)
            plot = Plot(traces, "epoch", "loss", y_base=base)
            yield Exhibit(stem, heading, "After each epoch.", f"The loss ends at {ends}.", plot)


def equivalence(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """Of the linear autoencoder that is furthest from PCA."""
    angle = "equivalence/max_angle_deg"
    checked = [row for row in section.board.rows if row.values("equivalence/passed")]
    if row := max(checked, key=lambda row: row.mean(angle) or 0, default=None):
        fall, _ = networks.equivalence(section.details(row), palette.colour(row))
        outcome = f"{row.name} ends {row.mean(angle):.2g} degrees from PCA's subspace."
        yield Exhibit("equivalence", "The linear autoencoder against PCA", outcome, outcome, fall)
