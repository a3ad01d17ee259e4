"""SSIM between every pair of layers' maps, with scikit-image's defaults: a 7×7 uniform window, range 255.

Every window sum is a whole number, so variances are exact and only the last division is rounded.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy import float32, int32
from torch import Tensor
from torch.nn import functional

from selector.kernels import compiled

WINDOW = 7
AREA = WINDOW**2
BAND_ROWS = 32


def ssim_matrix(pixels: Tensor | np.ndarray, data_range: float = 255) -> Tensor:
    """From uint8 maps, N×L×3×H×W, to the N×L×L similarities of their layers, on the same device."""
    pixels = torch.as_tensor(pixels)
    if pixels.ndim != 5 or pixels.dtype != torch.uint8 or min(pixels.shape[3:]) < WINDOW:
        raise ValueError(
            f"pixels must be uint8, N×L×3×H×W, with H and W at least {WINDOW}; "
            f"got {pixels.dtype} {tuple(pixels.shape)}."
        )
    pixels = pixels if pixels.is_cuda else pixels.cpu()
    images, layers, channels, height, width = pixels.shape
    # The usual constants, in the units of window sums and of sample variances times AREA(AREA − 1).
    c1, c2 = (0.01 * data_range * AREA) ** 2, (0.03 * data_range) ** 2 * AREA * (AREA - 1)
    windows = channels * (height - WINDOW + 1) * (width - WINDOW + 1)
    pair_totals = _pair_totals_compiled if pixels.is_cpu else _pair_totals_in_torch
    upper = torch.zeros(images, layers, layers, dtype=torch.float64, device=pixels.device)
    for image, maps_lchw in enumerate(pixels):
        upper[image] = pair_totals(maps_lchw, c1, c2) / windows
    return upper + upper.mT + torch.eye(layers, device=pixels.device)


def _similarity(
    sum_x: Any, sum_y: Any, variance_x: Any, variance_y: Any, covariance: Any, c1: Any, c2: Any
) -> Any:
    """SSIM of one window. Runs compiled on numbers, and as it stands on tensors."""
    product = sum_x * sum_y
    numerator = (product + product + c1) * (covariance + covariance + c2)
    return numerator / ((sum_x * sum_x + sum_y * sum_y + c1) * (variance_x + variance_y + c2))


def _pair_totals_in_torch(maps_lchw: Tensor, c1: float, c2: float) -> Tensor:
    """For a GPU."""

    def window_sums(values: Tensor) -> Tensor:
        columns = functional.avg_pool2d(values, (WINDOW, 1), stride=1, divisor_override=1)
        return functional.avg_pool2d(columns, (1, WINDOW), stride=1, divisor_override=1).int()

    values = maps_lchw.float()
    sums = window_sums(values)
    means, variances = sums.float(), (AREA * window_sums(values * values) - sums * sums).float()
    totals = values.new_zeros(len(values), len(values), dtype=torch.float64)
    for i in range(len(values) - 1):
        later = slice(i + 1, None)
        covariances = (AREA * window_sums(values[i] * values[later]) - sums[i] * sums[later]).float()
        windows = _similarity(means[i], means[later], variances[i], variances[later], covariances, c1, c2)
        totals[i, later] = windows.sum((1, 2, 3))
    return totals


def _pair_totals_compiled(maps_lchw: Tensor, c1: float, c2: float) -> Tensor:
    """For a CPU: bands of rows, small enough to stay in cache, shared among torch's threads."""
    maps = maps_lchw.numpy()
    bands = [
        maps[:, channel, top : top + BAND_ROWS + WINDOW - 1]
        for channel in range(maps.shape[1])
        for top in range(0, maps.shape[2] - WINDOW + 1, BAND_ROWS)
    ]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        totals = pool.map(
            lambda band: _band_totals(np.array(band, order="C"), float32(c1), float32(c2)), bands
        )
        return torch.from_numpy(np.sum(list(totals), axis=0))


_window_similarity = compiled(_similarity)


@compiled
def _band_totals(maps_lhw: np.ndarray, c1: float32, c2: float32) -> np.ndarray:
    """Rows are laid end to end, so that each loop is one long run that the compiler can vectorise."""
    layers, height, width = maps_lhw.shape
    maps = maps_lhw.reshape(layers, -1)
    windows = (height - WINDOW + 1) * width - WINDOW + 1
    inside = (np.arange(windows) % width <= width - WINDOW).astype(float32)
    products, columns = np.empty(height * width, int32), np.empty(windows + WINDOW - 1, int32)
    sums, variances = np.empty((layers, windows), int32), np.empty((layers, windows), float32)
    ones = np.ones(height * width, np.uint8)
    for i in range(layers):
        _column_sums(maps[i], ones, width, products, columns)
        for at in range(windows):
            sums[i, at] = _row_sum(columns, at)
        _column_sums(maps[i], maps[i], width, products, columns)
        for at in range(windows):
            variances[i, at] = int32(AREA * _row_sum(columns, at) - sums[i, at] * sums[i, at])
    totals = np.zeros((layers, layers))
    for i in range(layers):
        for j in range(i + 1, layers):
            _column_sums(maps[i], maps[j], width, products, columns)
            total = float32(0)
            for at in range(windows):
                covariance = float32(int32(AREA * _row_sum(columns, at) - sums[i, at] * sums[j, at]))
                sum_x, sum_y = float32(sums[i, at]), float32(sums[j, at])
                window = _window_similarity(
                    sum_x, sum_y, variances[i, at], variances[j, at], covariance, c1, c2
                )
                total += inside[at] * window
            totals[i, j] = total
    return totals


@compiled
def _column_sums(x: np.ndarray, y: np.ndarray, width: int, products: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(products)):
        products[at] = int32(x[at]) * int32(y[at])
    for at in range(len(out)):
        total = int32(0)
        for row in range(WINDOW):
            # An unsigned index spares the check for a negative one, which would stop vectorisation.
            total = int32(total + products[np.uint64(at + row * width)])
        out[at] = total


@compiled
def _row_sum(columns: np.ndarray, at: int) -> int32:
    total = int32(0)
    for offset in range(WINDOW):
        total = int32(total + columns[np.uint64(at + offset)])
    return total
