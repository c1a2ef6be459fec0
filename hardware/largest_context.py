"""Find the largest context that fits, in few loads.

Memory grows almost linearly with context, so a line through two measurements says where to load next. Each guess is
then moved, if need be, to where plain bisection could still finish in time. A bad curve costs three loads at most.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

STEP_TOKENS = 256
_SPARE_LOADS = 3
_FAR_INSIDE = 0.9


@dataclass(frozen=True, slots=True)
class Load:
    context_tokens: int
    filled_tokens: int
    """How deep the context was when the peak was read. A load that overflows early is not filled further."""
    peak_memory_mib: float | None
    """None if the engine ran out of memory."""
    free_mib: float
    """What the idle device had free at the time."""
    bound_mib: float | None = None
    """A generous bound on the peak when full, for a load that was not filled to its end."""

    def fits(self, budget_mib: float) -> bool | None:
        """What this load proves about the full context, or None if it proves nothing."""
        if self.peak_memory_mib is None:
            return None if budget_mib > self.free_mib else False
        if self.peak_memory_mib > budget_mib:
            return False
        is_far_inside = self.bound_mib is not None and self.bound_mib <= budget_mib * _FAR_INSIDE
        return True if is_far_inside or self.filled_tokens >= self.context_tokens else None


def find_context(
    measure: Callable[[int], Load], *, max_tokens: int, budget_mib: float, known: Iterable[Load] = ()
) -> tuple[Load | None, list[Load]]:
    """The load that proves the largest context (None if none fits), and all the loads that bear on it.

    `measure` loads a context and fills it until it is known whether it fits. `known` is oldest first.
    """
    top = max_tokens // STEP_TOKENS
    loads: dict[int, Load] = {}
    for load in known:
        fits, step = load.fits(budget_mib), load.context_tokens // STEP_TOKENS
        if fits is not None and step <= top:
            # Where two loads contradict each other, the later one stands.
            loads = {
                other: earlier
                for other, earlier in loads.items()
                if earlier.fits(budget_mib) == fits or (other > step if fits else other < step)
            }
            loads[step] = load
    over = min((step for step, load in loads.items() if not load.fits(budget_mib)), default=top + 1)
    under = max((step for step in loads if step < over), default=0)
    loads_left = math.ceil(math.log2(over - under)) + _SPARE_LOADS
    while over - under > 1:
        loads_left -= 1
        guess = top if not loads else _guess(loads.values(), under, over, budget_mib)
        reach = 2**loads_left
        step = min(max(guess, under + 1, over - reach), over - 1, under + reach)
        loads[step] = measure(step * STEP_TOKENS)
        under, over = (step, over) if loads[step].fits(budget_mib) else (under, step)
    return loads.get(under), list(loads.values())


def _guess(loads: Iterable[Load], under: int, over: int, budget_mib: float) -> int:
    # Peaks of filled contexts come first: an unfilled one lies below the curve that decides.
    ranked = sorted(
        (load.filled_tokens < load.context_tokens, abs(peak - budget_mib), load.context_tokens, peak)
        for load in loads
        if (peak := load.peak_memory_mib) is not None
    )
    if len(ranked) < 2:
        # A slope needs two peaks. Small contexts are quick to fill and the likeliest to give one.
        return math.isqrt(under * over) - 1
    (*_, tokens_a, peak_a), (*_, tokens_b, peak_b) = ranked[:2]
    mib_per_token = (peak_b - peak_a) / (tokens_b - tokens_a)
    if mib_per_token <= 0:
        return (under + over) // 2
    best = math.floor((tokens_a + (budget_mib - peak_a) / mib_per_token) / STEP_TOKENS + 1e-9)
    # Both `best` and its neighbour must be loaded. First take the one that should rule out more.
    return best + 1 if best - under < over - best - 1 else best
