"""The code sizes that `reducer.k=auto` tries: doublings first, then halves of a bracket."""

CHEAP_SIZE = 64
# The widest ratio of a bracket's ends that is left as it is. Where the rows cannot show that the
# smaller end is worse, every further size would only be another chance for luck to pick one.
SETTLED_IF_SHOWN, SETTLED_IF_UNSURE = 1.15, 1.7


def ladder(limit: int) -> list[int]:
    """The first sizes to try, given the widest code that is worth trying."""
    doublings = [1 << power for power in range(limit.bit_length())]
    if limit <= CHEAP_SIZE:
        return sorted({*doublings, limit}) if limit else []
    # The widest cost the most and save the least, so they wait until nothing smaller will do.
    return [size for size in doublings if size <= max(CHEAP_SIZE, limit // 2)]


def between(too_small: int, enough: int, *, is_shown: bool) -> int | None:
    """The size that halves a bracket in its logarithm, or None once the bracket is narrow.

    `is_shown` says whether the smaller end is shown to be worse.
    """
    if enough / too_small <= (SETTLED_IF_SHOWN if is_shown else SETTLED_IF_UNSURE):
        return None
    middle = round((too_small * enough) ** 0.5)
    return middle if too_small < middle < enough else None
