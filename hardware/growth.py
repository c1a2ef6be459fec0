"""Memory that an engine takes only as its context fills: where to read it, and how high it can get."""

from typing import NamedTuple

_SHALLOW_TOKENS = 128
_RESOLUTION_MIB = 2  # a GPU hands out memory in pages of this size
_GENEROSITY = 3


class Reading(NamedTuple):
    filled_tokens: int
    peak_memory_mib: float


def fill_depths(context_tokens: int, micro_batch_tokens: int) -> list[int]:
    """Two equal steps, whose difference is growth by depth alone; then a whole micro-batch; then doubling."""
    depths = [_SHALLOW_TOKENS, 2 * _SHALLOW_TOKENS]
    depth = depths[-1] + micro_batch_tokens + 8
    if depth > context_tokens:
        return [context_tokens]
    while depth < context_tokens:
        depths.append(depth)
        depth *= 2
    return [*depths, context_tokens]


def bound_when_full(earlier: Reading, later: Reading, context_tokens: int, untouched_mib: float) -> float:
    """`untouched_mib` is what the engine has reserved and a short prompt may not have used."""
    growth = later.peak_memory_mib - earlier.peak_memory_mib + _RESOLUTION_MIB
    mib_per_token = growth / (later.filled_tokens - earlier.filled_tokens)
    to_come = _GENEROSITY * mib_per_token * (context_tokens - later.filled_tokens)
    return round(later.peak_memory_mib + untouched_mib + to_come, 1)
