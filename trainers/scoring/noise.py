"""How much of an accuracy may be luck."""

import math

import numpy as np

Z_95 = 1.96


def standard_error(share: float, count: int) -> float:
    return math.sqrt(share * (1 - share) / count)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """At 95%."""
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = Z_95 * math.hypot(standard_error(share, count), Z_95 / (2 * count)) / (1 + pull)
    return max(centre - half, 0), min(centre + half, 1)


def chance_of(labels: np.ndarray) -> float:
    """The accuracy of always guessing the commonest class."""
    return float(np.bincount(labels).max() / len(labels))
