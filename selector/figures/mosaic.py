"""Square pictures in rows, on one pair of axes: seventy axes would take seconds to draw."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from selector.figures.style import new_figure

TILE_INCHES, NARROWEST = 0.9, 5
LARGEST_TILE = 160
"""Pixels. A tile has no room for more."""


def mosaic(tiles_hwc: Sequence[np.ndarray], captions: Sequence[str], columns: int, title: str) -> Figure:
    """A caption stands above its tile."""
    rows, side = -(-len(tiles_hwc) // columns), min(len(tiles_hwc[0]), LARGEST_TILE)
    across, down = side + side // 16, side + side // 4
    pixels = np.full((rows * down, columns * across, 3), 255, np.uint8)
    width = max(TILE_INCHES * columns, NARROWEST)
    figure = new_figure(title, width, width * len(pixels) / pixels.shape[1] + 0.4)
    axes = figure.subplots()
    for place, (tile, caption) in enumerate(zip(tiles_hwc, captions, strict=True)):
        top, left = (place // columns + 1) * down - side, place % columns * across
        pixels[top : top + side, left : left + side] = np.asarray(Image.fromarray(tile).resize((side, side)))
        axes.text(left + side / 2, top - 1, caption, ha="center", va="bottom", size=8, in_layout=False)
    axes.imshow(pixels, interpolation="none")
    axes.set_axis_off()
    return figure
