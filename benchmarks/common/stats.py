"""Confidence bounds on measured rates."""

import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The two-sided 95% Wilson score interval of hits / trials."""
    if trials == 0:
        return 0.0, 1.0
    share = hits / trials
    pull = Z_95**2 / trials
    centre = share + pull / 2
    spread = Z_95 * math.sqrt((share * (1 - share) + pull / 4) / trials)
    low = 0.0 if hits == 0 else (centre - spread) / (1 + pull)
    high = 1.0 if hits == trials else (centre + spread) / (1 + pull)
    return low, high


def rate(hits: int, trials: int) -> dict[str, object]:
    """A rate as records state it."""
    return {
        "hits": hits,
        "trials": trials,
        "rate": hits / trials if trials else None,
        "wilson_95": wilson(hits, trials),
    }
