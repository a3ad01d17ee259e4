"""The elbow: the layer at which a cut curve stops rising."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MIN_SLOPE = 0.005
REACH = 2
"""The slope at k is taken between k − REACH and k + REACH."""
TAIL = 4
"""A curve that flattens only within its last TAIL layers has not been seen to flatten."""
STALL = 0.5
"""A later rise counts only if the curve has kept this share of the slope, on average, since the last one.

Otherwise a twitch in the last cuts, which average few pairs, would undo forty flat layers."""
FEWEST_LAYERS = REACH + 2 + TAIL
RESAMPLES = 400
CONFIDENCE = 0.9


def elbow(curve: ArrayLike, min_slope: float = MIN_SLOPE) -> int | None:
    """The layer, counted from 1, after the last at which the curve rises by `min_slope` a layer.

    None while the curve still rises at its end, or if it is too short to tell.
    """
    values = np.asarray(curve.tolist() if hasattr(curve, "tolist") else curve, dtype=float)
    if values.ndim != 1:
        raise ValueError(f"curve must have one dimension, such as `curves.mean(0)`; got {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("curve must be finite; it holds NaN or infinity.")
    layers = len(values) + 1
    if layers < FEWEST_LAYERS:
        return None
    last_rise = 0
    for k in (np.flatnonzero(slopes(values) >= min_slope) + REACH + 1).tolist():
        since = last_rise or 1
        if k - last_rise == 1 or values[k - 1] - values[since - 1] >= STALL * min_slope * (k - since):
            last_rise = k
    return last_rise + 1 if last_rise + 1 <= layers - TAIL else None


def slopes(curve: np.ndarray) -> np.ndarray:
    """Entry 0 is the slope at k = REACH + 1."""
    return (curve[2 * REACH :] - curve[: -2 * REACH]) / (2 * REACH)


def common_elbow(curves: Sequence[ArrayLike], min_slope: float = MIN_SLOPE) -> float | None:
    """The median of the elbows of those curves that have one."""
    votes = [layer for curve in curves if (layer := elbow(curve, min_slope)) is not None]
    return float(np.median(votes)) if votes else None


@dataclass(frozen=True)
class Interval:
    """Where the elbow fell in CONFIDENCE of the resamples. None stands for a curve that still rises."""

    low: float | None
    high: float | None

    def __str__(self) -> str:
        low, high = ("none" if end is None else f"{end:g}" for end in (self.low, self.high))
        return low if low == high else f"{low}–{high}"


def elbow_interval(curves_by_image: Sequence[ArrayLike], min_slope: float = MIN_SLOPE) -> Interval:
    """Resample the probe images, the same ones for every candidate's N×(L−1) curves, and vote each time."""
    arrays = [np.asarray(curves) for curves in curves_by_image]
    images = len(arrays[0])
    shares = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), RESAMPLES) / images
    elbows = [common_elbow([share @ curves for curves in arrays], min_slope) or np.inf for share in shares]
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(elbows, [tail, 1 - tail], method="closest_observation")
    return Interval(*(float(end) if np.isfinite(end) else None for end in (low, high)))
