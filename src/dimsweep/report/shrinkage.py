"""How much smaller than its input a code is, in words."""

from dimsweep.selection.leaderboard import Row
from dimsweep.wording import counted


def shrinkage(row: Row) -> str:
    times, sparse_bytes = row.unrounded_input_bytes / row.code_bytes, row.sparse_input_bytes
    if times <= 1:
        return "no smaller than the input"
    if sparse_bytes is not None and sparse_bytes < row.unrounded_input_bytes:
        if row.code_bytes < sparse_bytes:
            return f"{_by(sparse_bytes / row.code_bytes)} smaller than the sparse rows"
        return (
            f"as a dense row it takes {counted(round(row.code_bytes), 'byte')}, and a sparse row "
            f"of the input only about {sparse_bytes:,.0f}"
        )
    # The input may be kept in fewer bits itself, as pixels are.
    return f"{_by(times)} smaller than float32 rows" if row.is_rounded else f"{_by(times)} smaller"


def _by(times: float) -> str:
    if times < 1.5:
        return f"{1 - 1 / times:.0%}"
    return f"{times:.2g} times" if times < 10 else f"{times:,.0f} times"
