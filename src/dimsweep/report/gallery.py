"""Chooses the figures that fit a sweep. To add one, write a function here and list it below."""

from collections.abc import Callable, Iterator
from dataclasses import astuple

import numpy as np
from matplotlib.figure import Figure

from dimsweep import scoring
from dimsweep.figures import codes, confusion, networks, pictures, scores, search
from dimsweep.metric_names import class_metrics, is_score, title
from dimsweep.report.importance import setting_importance
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section
from dimsweep.selection.uncertainty import interval

Drawn = Iterator[tuple[str, Figure]]  # each with the stem of its file name
MAX_MODELS = 6


def _name(row: Row) -> str:
    return row.name + " (tuned)" * row.uses_labels


def _final_name(row: Row) -> str:
    return _name(row) + " after refit" * bool(row.refitted)


def _best_by_size(rows: list[Row], kind: Callable[[Row], str]) -> dict[str, list[Row]]:
    """For each kind of row, the first one of each code size, smallest code first."""
    kinds: dict[str, dict[float, Row]] = {}
    for row in rows:
        if not row.is_baseline:
            kinds.setdefault(kind(row), {}).setdefault(row.k, row)
    return {name: [sized[k] for k in sorted(sized)] for name, sized in sorted(kinds.items())}


def _reducers(section: Section) -> list[Row]:
    """The best row of each arm or reducer, among those with a code of the reducer's own."""
    leaders = section.leaders(len(section.board.ranked))
    rows = [row for row in leaders if not row.is_baseline and not row.runs[0].traits.tunes_encoder]
    distinct = {(row.params["reducer"], row.k): row for row in reversed(rows)}
    return [*reversed(distinct.values())][:MAX_MODELS] or [r for r in leaders if not r.is_baseline][
        :1
    ]


def score_against_k(section: Section) -> Drawn:
    metric, selection = section.board.metric, section.recommendation
    judged = [row for row in section.board.ranked if not selection or row in selection.estimates]
    judged = [row for row in judged if not (section.ranking.rounds_last and row.is_rounded)]

    def pairing(row: Row) -> str:
        return (
            f"{row.params['reducer']} + {row.params['classifier']}" + " (tuned)" * row.uses_labels
        )

    series = [
        scores.Series(
            name,
            [row.k for row in rows],
            [row.mean(metric) or 0 for row in rows],
            [astuple(interval(selection.estimates[row]))[1:] for row in rows]
            if selection
            else None,
        )
        for name, rows in _best_by_size(judged, pairing).items()
    ]
    if sum(len(one.sizes) for one in series) < 2:
        return
    chosen = (
        selection.smallest.row
        if selection and selection.smallest and selection.smallest.row.is_code
        else None
    )
    baseline = next((row for row in judged if row.is_baseline), section.baseline)
    yield (
        "score_vs_k",
        scores.against_k(
            series,
            "Score against code size" + ", with 95% intervals" * bool(selection),
            title(metric),
            (chosen.k, chosen.mean(metric) or 0) if chosen else None,
            baseline.mean(metric) if baseline else None,
        ),
    )


def error_against_k(section: Section) -> Drawn:
    metric = "test/reconstruction_mse"
    rows = [row for row in section.board.ranked if row.values(metric)]
    series = [
        scores.Series(name, [row.k for row in sized], [row.mean(metric) or 0 for row in sized])
        for name, sized in _best_by_size(rows, lambda row: row.params["reducer"]).items()
    ]
    if sum(len(one.sizes) for one in series) > 1:
        measure = "test MSE, in the input's units"
        yield "error_vs_k", scores.against_k(series, "Reconstruction error", measure)


def confusion_matrices(section: Section) -> Drawn:
    for number, row in enumerate(section.leaders(MAX_MODELS), 1):
        runs = [
            section.evidence.details(run)
            for run in (row.final if row.final.values("test/accuracy") else row).runs
        ]
        split, classes = "test" if "test_rows" in runs[0] else "val", runs[0]["classes"].tolist()
        pairs = ((run[f"{split}_labels"], run[f"{split}_predicted"]) for run in runs)
        counts = np.sum([scoring.confusion(*pair, len(classes)) for pair in pairs], axis=0)
        yield (
            f"confusion_{number}",
            confusion.matrix(counts, classes, f"{_final_name(row)}, {split} rows"),
        )


def class_scores(section: Section) -> Drawn:
    rows = [row for row in section.leaders(MAX_MODELS) if row.values("test/f1_macro")]
    if not rows:
        return
    classes = section.details(rows[0])["classes"].tolist()
    metrics = class_metrics(classes)
    measured = {
        _final_name(row): np.array([row.final.mean(m) for m in metrics], float) for row in rows
    }
    published = {
        _final_name(row): np.array([figures.get(metric) for metric in metrics], float)
        for row, figures in section.published
        if row in rows and figures.keys() & metrics
    }
    yield "per_class_f1", scores.per_class(measured, classes, published)


def principal_components(section: Section) -> Drawn:
    rows = [
        row
        for row in section.board.ranked
        if row.values("explained_variance") and "variance_shares" in section.details(row)
    ]
    if not rows:
        return
    smallest = section.models.get("smallest")
    row = smallest if smallest and smallest in rows else rows[0]
    details = section.details(row)
    yield "variance", codes.variance(details["variance_shares"], int(row.runs[0].metrics["k"]))
    if "components" in details:
        strip = {"": pictures.signed_to_grey(details["components"])}
        heading = "Leading principal components"
        yield "components", pictures.labelled_strips(strip, details["image_shape"], heading)


def reconstructions(section: Section) -> Drawn:
    found = {row.name: section.details(row) for row in _reducers(section)}
    found = {name: details for name, details in found.items() if "reconstructions" in details}
    if first := next(iter(found.values()), None):
        strips = {name: details["reconstructions"] for name, details in found.items()}
        strips = {"original": first["originals"], **strips}
        heading = "Originals and reconstructions"
        yield "reconstructions", pictures.labelled_strips(strips, first["image_shape"], heading)


def code_planes(section: Section) -> Drawn:
    # A code of two numbers is shown as it is. A wider one is shown along its two widest axes.
    rows = [row for row in section.board.ranked if row.k == 2 and not row.is_baseline]
    rows += _reducers(section)
    rows = [*reversed({row.params["reducer"]: row for row in reversed(rows)}.values())][:3]
    found = {_name(row): section.details(row) for row in rows}
    if first := next(iter(found.values()), None):
        planes = {
            name: (d["plane"], d["plane_labels"]) for name, d in sorted(found.items(), reverse=True)
        }
        yield "codes_2d", codes.planes(planes, first["classes"].tolist())


def training(section: Section) -> Drawn:
    rows = [row for row in section.board.ranked if row.values("train/loss")]
    rows = [*dict.fromkeys([*(r for r in section.leaders(MAX_MODELS) if r in rows), *rows])]
    phases = (
        (
            "loss_curves",
            "curve_",
            "Reconstruction loss",
            [r for r in rows if r.runs[0].traits.by_epochs],
        ),
        (
            "tuning_curves",
            "curve_tuning",
            "Loss while tuning on labels",
            [r for r in rows if r.runs[0].traits.tunes_encoder],
        ),
    )
    for stem, key, heading, chosen in phases:
        found = [(row.name, section.details(row)[key]) for row in chosen[:MAX_MODELS]]
        # Trials that share an encoder share its curve.
        if curves := dict({curve.tobytes(): (name, curve) for name, curve in found}.values()):
            yield stem, networks.loss_curves(curves, heading)


def equivalence(section: Section) -> Drawn:
    checked = [row for row in section.board.rows if row.values("equivalence/passed")]
    for number, row in enumerate(sorted(checked, key=lambda row: row.k)[:3], 1):
        yield f"equivalence_{number}", networks.equivalence(section.details(row), row.name)


def search_course(section: Section) -> Drawn:
    board, metric = section.board, section.board.metric
    if section.ranking.adaptive:
        rows = sorted(board.rows, key=lambda row: section.place(row)["number"])
        values = np.array(
            [row.mean(metric) if row.outcome == "finished" else None for row in rows], float
        )
        yield (
            "search_history",
            search.history(values, title(metric), higher_is_better=is_score(metric)),
        )
        if shares := setting_importance(board):
            yield "importance", search.importance(shares)
    if section.front:
        second = section.ranking.metrics[1]
        points, front = (
            np.array([(row.mean(second), row.mean(metric)) for row in rows], float)
            for rows in (board.ranked, section.front)
        )
        yield "pareto", search.pareto(points, front, title(second), title(metric))


GALLERY = (
    score_against_k,
    error_against_k,
    search_course,
    class_scores,
    confusion_matrices,
    principal_components,
    reconstructions,
    code_planes,
    training,
    equivalence,
)


def draw(section: Section) -> Drawn:
    for choose in GALLERY if section.board.ranked else ():
        yield from choose(section)
