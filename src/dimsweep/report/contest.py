"""Which reducer leads at which sizes, in one sentence."""

from itertools import groupby

from dimsweep.model_names import Kind
from dimsweep.selection.leads import Lead
from dimsweep.wording import counted, listed

TIE = 5e-5  # tables show four decimals


def contest(leads: list[Lead]) -> str:
    """It also says where the rows show a lead to be more than luck."""
    rows = [row for lead in leads for row in (lead.leader, *lead.rivals)]
    has_label_free = any(row.kind is Kind.LABEL_FREE for row in rows)
    *others, last = sorted(
        {
            f"{row.reducer} (uses labels)"
            if has_label_free and row.kind is not Kind.LABEL_FREE
            else row.reducer
            for row in rows
        }
    )
    decided = [lead for lead in leads if lead.margin >= TIE]
    stretches: dict[str, list[list[Lead]]] = {}
    for leader, stretch in groupby(decided, lambda lead: lead.leader.reducer):
        stretches.setdefault(leader, []).append(list(stretch))
    clauses = [f"{leader} leads at {_where(its)}" for leader, its in stretches.items()]
    if sum(map(len, stretches.values())) > 2 and not any(lead.is_shown for lead in leads):
        clauses = ["the lead changes hands, and at each size it could be luck"]
    opening = "Of" if has_label_free else "With labels, of"
    return f"{opening} {', '.join(others)} and {last}: {'; '.join(clauses) or 'a tie'}."


def _where(stretches: list[list[Lead]]) -> str:
    """One reducer's leads, in stretches of neighbouring sizes."""
    sizes = (
        _size(each[0]) if len(each) == 1 else f"{_size(each[0])} to {_size(each[-1])}"
        for each in stretches
    )
    leads = [lead for stretch in stretches for lead in stretch]
    certainty = "could be luck"
    if shown := [lead for lead in leads if lead.is_shown]:
        certainty = "shown with 95% confidence"
        if shown != leads:
            certainty += f" at k={listed(map(_size, shown))}"
    return f"k={listed(sizes)} ({certainty})"


def _size(lead: Lead) -> str:
    row = lead.leader
    return (
        f"{row.k:g} in {counted(round(row.code_bytes), 'byte')}" if row.is_rounded else f"{row.k:g}"
    )
