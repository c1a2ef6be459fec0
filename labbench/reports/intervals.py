"""How much a share of cases can be trusted."""

import math

_Z = 1.959964  # 95%


def wilson_interval(share: float, cases: int) -> tuple[float, float]:
    spread = _Z**2 / cases
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)
