"""Figures of the recommended model: what its code keeps, and where it goes wrong."""

from collections.abc import Iterator

import numpy as np

from dimsweep.arrays import Array
from dimsweep.figures.charts import Bars, BarSet, Confusion, Names, Plot, Strips, Trace
from dimsweep.figures.pictures import signed_to_grey
from dimsweep.figures.style import CLASS_COLOURS, FAINT, short_names
from dimsweep.model_names import Kind
from dimsweep.report.gallery.exhibit import (
    Exhibit,
    Palette,
    name_of,
    shown_code,
    subject,
    uncompressed,
)
from dimsweep.report.held_out import HeldOut
from dimsweep.selection.leaderboard import Row
from dimsweep.selection.summary import Section
from dimsweep.wording import counted, listed

MAX_BARS = 12
MAX_NAMES = 40
MAX_MATRIX = 40  # classes; beyond these no count could be read
MAX_STRIPS = 5


def _feature_pick(section: Section) -> Row | None:
    answer = section.recommendation
    pick = answer and (answer.by_kind.get(Kind.FEATURES) or answer.trades.get(Kind.FEATURES))
    return pick.row if pick else None


def _named(features: Array) -> list[str]:
    """A bare number would read as a rank or a value."""
    return [f"column {name}" if name.isdigit() else name for name in features.tolist()]


def features(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """By name. A pixel has none worth reading, so the chosen ones are drawn instead."""
    code = shown_code(section)
    if not code:
        return
    details = section.details(code)
    if "leading_features" in details and not len(details["image_shape"]):
        names = _named(details["leading_features"][:MAX_BARS])
        shares = details["leading_shares"][:MAX_BARS].tolist()
        yield Exhibit(
            "features",
            "The features that matter most",
            f"Each one's share in what {code.name} uses to tell the classes apart. "
            f"These {len(names)} of {code.features:,} make up {sum(shares):.0%}.",
            f"The leading features of {code.name} are {listed(names, 5)}.",
            Bars(names, [BarSet("", shares, palette.colour(code))], ".1%"),
        )
    picking = code if code.kind is Kind.FEATURES else _feature_pick(section)
    if picking and "picked_features" in section.details(picking):
        yield _picked(section, picking)


def _picked(section: Section, row: Row) -> Exhibit:
    details = section.details(row)
    names, shape = _named(details["picked_features"]), details["image_shape"]
    caption = f"{row.name} needs only these, of {row.features:,}, in its own order."
    if len(shape):
        mask = np.full((1, int(np.prod(shape))), 40, np.uint8)
        mask[0, details["picked_columns"]] = 255
        alt = f"The {counted(len(names), 'pixel')} that {row.name} keeps, white on black."
        heading = f"The pixels that {row.reducer} keeps"
        return Exhibit("kept_features", heading, alt, alt, Strips({"": mask}, shape))
    if len(names) > MAX_NAMES:
        caption = f"The first {MAX_NAMES} of the {len(names):,} that {row.name} keeps."
    return Exhibit(
        "kept_features",
        f"The features that {row.reducer} keeps",
        f"{caption} Its run's selected_features.csv says how many folds chose each.",
        f"{row.name} keeps {listed(names, 5)}.",
        Names(names[:MAX_NAMES]),
    )


def reconstructions(section: Section, palette: Palette) -> Iterator[Exhibit]:
    """Beside it stand only other reducers of the very same size."""
    code = shown_code(section)
    if not code or not len(section.details(code)["image_shape"]):
        return
    rivals: dict[str, Row] = {}
    for row in (code, *section.board.ranked):
        is_alike = (row.k, row.code_bytes) == (code.k, code.code_bytes) and not row.is_baseline
        if is_alike and row.reducer not in rivals and "reconstructions" in section.details(row):
            rivals[row.reducer] = row
    if rows := list(rivals.values())[:MAX_STRIPS]:
        first = section.details(rows[0])
        strips = {row.name: section.details(row)["reconstructions"] for row in rows}
        yield Exhibit(
            "reconstructions",
            "Originals and reconstructions",
            f"Images rebuilt from their {counted(round(code.k), 'number')}.",
            f"{len(first['originals'])} images, above their reconstructions by {listed(strips)}.",
            Strips({"original": first["originals"], **strips}, first["image_shape"]),
        )


def components(section: Section, palette: Palette) -> Iterator[Exhibit]:
    code = shown_code(section)
    if code and "components" in (details := section.details(code)):
        pictures = signed_to_grey(details["components"])
        yield Exhibit(
            "components",
            "What the numbers respond to",
            f"The first {len(pictures)} of {code.name}. Light pixels raise one, and dark lower it.",
            f"The first {counted(len(pictures), 'component')} of {code.name}, as images.",
            Strips({"": pictures}, details["image_shape"]),
        )


def plane(section: Section, palette: Palette) -> Iterator[Exhibit]:
    code = shown_code(section)
    if not code or "plane" not in (details := section.details(code)):
        return
    points, labels, classes = details["plane"], details["plane_labels"], details["classes"].tolist()
    caption, y_title = f"The codes of {code.name}", "second axis"
    if points.shape[1] == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        caption, y_title = f"{caption}, spread out upwards at random", ""
    elif code.k > 2:
        caption += ", along two leading axes"
    largest = np.sort(np.argsort(-np.bincount(labels), kind="stable")[: len(CLASS_COLOURS)])
    others = points[~np.isin(labels, largest)]
    traces = []
    words: list[tuple[str, float, float, str]] = []  # each class's name, where there is room
    if len(others):
        traces.append(Trace.cloud("other classes", others, FAINT))
    for number, colour, word in zip(
        largest, CLASS_COLOURS, short_names([classes[n] for n in largest], 16), strict=False
    ):
        if len(own := points[labels == number]):
            traces.append(Trace.cloud(classes[number], own, colour))
            x, y = np.median(own, axis=0).tolist()
            room = np.ptp(points, axis=0) * (0.025 * (len(word) + 1), 0.07)
            if all(abs(x - a) > room[0] or abs(y - b) > room[1] for _, a, b, _ in words):
                words.append((word, x, y, colour))
    yield Exhibit(
        "codes_2d",
        "The classes in the code",
        f"{caption}. Each dot is a row.",
        f"{counted(len(points), 'row')} as coded by {code.name}, coloured by class.",
        Plot(traces, "first axis", y_title, has_ticks=False, words=words),
    )


def confusion(section: Section, palette: Palette) -> Iterator[Exhibit]:
    row = subject(section)
    held_out = HeldOut.of(section, row)
    counts, classes = held_out.counts, held_out.classes
    wrong = counts - np.diag(counts.diagonal())
    cells = np.argsort(-wrong, axis=None, kind="stable")[:MAX_BARS]
    pairs = [divmod(cell, len(classes)) for cell in cells if wrong.flat[cell]]
    mistakes = {f"{classes[a]} taken for {classes[b]}": int(wrong[a, b]) for a, b in pairs}
    verdict = f"{name_of(row)} gets {counts.trace():,} of {counts.sum():,} right"
    if mistakes:
        verdict += f"; its commonest mistake is {next(iter(mistakes))} ({wrong.max():,})"
    moment = ", before its refit" if row.refitted else ""
    caption = f"Counts over {held_out.origin}{moment}: {verdict}."
    if len(classes) <= MAX_MATRIX:
        alt = f"A confusion matrix of {len(classes)} classes: {verdict}."
        yield Exhibit(
            "confusion",
            f"Confusion matrix of {name_of(row)}",
            caption,
            alt,
            Confusion(counts, classes),
        )
    elif mistakes:
        bars = Bars(list(mistakes), [BarSet("", [*mistakes.values()], palette.colour(row))], ",")
        yield Exhibit("confusion", "The commonest mistakes", caption, f"{verdict}.", bars)


def class_scores(section: Section, palette: Palette) -> Iterator[Exhibit]:
    row, baseline = subject(section), uncompressed(section)
    rival = baseline if row.is_code else shown_code(section)
    scored = {each: HeldOut.of(section, each) for each in (row, rival) if each}
    own = scored[row]
    weakest = [n for n in np.argsort(own.f1, kind="stable") if own.sizes[n]][:MAX_BARS]
    names = [own.classes[number] for number in weakest]
    sets = [
        BarSet(name_of(each), held_out.f1[weakest].tolist(), palette.colour(each))
        for each, held_out in scored.items()
    ]
    which = "The weakest class comes first"
    if len(own.classes) > MAX_BARS:
        which = f"The {len(names)} weakest of {len(own.classes):,} classes"
    yield Exhibit(
        "per_class_f1",
        "F1 by class",
        f"{which}, on {own.origin}.",
        f"The weakest class of {name_of(row)} is {names[0]}, with F1 {sets[0].values[0]:.2f}.",
        Bars(names, sets, ".2f", full=1),
    )
