"""The code sizes that `reducer.k=auto` tries: doublings first, then some between two of them."""

SIZES_BETWEEN = 3  # between two doublings, they leave steps of a fifth
CLOSE_ENOUGH = 1.25
CHEAP_SIZE = 64


def ladder(limit: int) -> list[int]:
    """The first sizes to try, given the widest code that is worth trying."""
    doublings = [1 << power for power in range(limit.bit_length())]
    if limit <= CHEAP_SIZE:
        return sorted({*doublings, limit}) if limit else []
    # The widest cost the most and save the least, so they wait until nothing smaller will do.
    return [size for size in doublings if size <= max(CHEAP_SIZE, 2 * limit // 3)]


def between(too_small: int, enough: int) -> list[int]:
    """Sizes that narrow a bracket, evenly spaced in their logarithm. Empty once it is narrow."""
    ratio = enough / too_small
    if ratio <= CLOSE_ENOUGH and too_small >= 8:
        return []
    steps = range(1, SIZES_BETWEEN + 1)
    sizes = {round(too_small * ratio ** (step / (SIZES_BETWEEN + 1))) for step in steps}
    return sorted(sizes - {too_small, enough})
