"""Batch norm, a shortcut's sum and the ReLU, compiled as one: two passes over memory forward, and two back.

Arrays are pixels × channels, of float32 or of bfloat16's bits as uint16. Arithmetic is in 32 bits.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy import float32, uint32

ROWS_A_SUM = 128
"""So many are added up in 32 bits, and those sums in 64."""

compiled: Callable[[Any], Any] = numba.njit(cache=True, nogil=True, error_model="numpy")


@compiled
def widen(value: Any) -> Any:
    if isinstance(value, np.uint16):
        return uint32(uint32(value) << 16).view(float32)
    return value


@compiled
def narrow(value: Any, like: Any) -> Any:
    """To the type of `like`, rounding to the nearest, and ties to even."""
    if isinstance(like, np.uint16):
        bits = float32(value).view(uint32)
        return np.uint16(uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)
    return value


@compiled
def moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and variance."""
    rows, channels = features.shape
    total, squares = np.zeros(channels), np.zeros(channels)
    # Measured from the first pixel, so that a large mean does not drown a small variance.
    origin = np.array([widen(value) for value in features[0]])
    for start in range(0, rows, ROWS_A_SUM):
        part, part_squares = np.zeros(channels, float32), np.zeros(channels, float32)
        for r in range(start, min(rows, start + ROWS_A_SUM)):
            for c in range(channels):
                offset = widen(features[r, c]) - origin[c]
                part[c] += offset
                part_squares[c] += offset * offset
        total += part
        squares += part_squares
    return origin + total / rows, squares / rows - (total / rows) ** 2


@compiled
def forward(
    features: np.ndarray, gain: np.ndarray, shift: np.ndarray, shortcut: Any, floor: Any, out: np.ndarray
) -> None:
    """`floor` is 0 for a ReLU, and minus infinity for none."""
    for r in range(len(features)):
        for c in range(len(gain)):
            value = widen(features[r, c]) * gain[c] + shift[c]
            if shortcut is not None:
                value += widen(shortcut[r, c])
            out[r, c] = narrow(floor if value < floor else value, out[r, c])


@compiled
def through_relu(
    gradient: np.ndarray,
    features: np.ndarray,
    result: np.ndarray,
    mean: np.ndarray,
    floor: Any,
    out: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Writes the gradient before the ReLU. Returns its sums by channel: alone, and times the centred features."""
    rows, channels = features.shape
    total, products = np.zeros(channels), np.zeros(channels)
    for start in range(0, rows, ROWS_A_SUM):
        part, part_products = np.zeros(channels, float32), np.zeros(channels, float32)
        for r in range(start, min(rows, start + ROWS_A_SUM)):
            for c in range(channels):
                arrived = widen(gradient[r, c])
                passed = arrived if widen(result[r, c]) > floor else float32(0)
                out[r, c] = narrow(passed, out[r, c])
                part[c] += passed
                part_products[c] += passed * (widen(features[r, c]) - mean[c])
        total += part
        products += part_products
    return total, products


@compiled
def through_norm(
    gradient: np.ndarray,
    features: np.ndarray,
    gain: np.ndarray,
    slope: np.ndarray,
    shift: np.ndarray,
    out: np.ndarray,
) -> None:
    for r in range(len(features)):
        for c in range(len(gain)):
            out[r, c] = narrow(
                widen(gradient[r, c]) * gain[c] + widen(features[r, c]) * slope[c] + shift[c], out[r, c]
            )
