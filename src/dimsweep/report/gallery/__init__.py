"""Chooses the figures that fit a sweep. To add one, write a function and list it here."""

from dimsweep.report.gallery import background, curves, portrait
from dimsweep.report.gallery.exhibit import Exhibit, Palette
from dimsweep.selection.summary import Section

GALLERY = {
    "curves": (curves.score_curve, curves.rounding_curve),
    "code": (portrait.features, portrait.reconstructions, portrait.components, portrait.plane),
    "mistakes": (portrait.confusion, portrait.class_scores),
    "background": (
        background.search_course,
        background.pareto_front,
        curves.error_curve,
        background.variance,
        background.training,
        background.equivalence,
    ),
}


def exhibits(section: Section, palette: Palette) -> dict[str, list[Exhibit]]:
    """By the part of the report that they belong to."""
    if not section.board.ranked:
        return {part: [] for part in GALLERY}
    return {
        part: [exhibit for choose in choosers for exhibit in choose(section, palette)]
        for part, choosers in GALLERY.items()
    }
