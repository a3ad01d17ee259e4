"""A network's maps by layer, and how alike they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from torch import Tensor

from selector.figures.chart import Chart
from selector.figures.mosaic import mosaic
from selector.figures.style import new_figure

STRIP_COLUMNS = 10
FIRST_LAYER = "The first layer's map is the same for every photo, since no ReLU lies before it."


def ssim_heat_map(ssim: Tensor, layer_names: Sequence[str], title: str) -> Chart:
    """Of an L×L matrix."""
    matrix, figure = ssim.double().numpy(), new_figure(title, 5.6, 4.8)
    axes, edge = figure.subplots(), len(ssim) + 0.5
    image = axes.imshow(
        matrix, cmap="viridis", vmin=0, vmax=1, extent=(0.5, edge, edge, 0.5), interpolation="none"
    )
    axes.set(xlabel="layer", ylabel="layer")
    axes.locator_params(integer=True)
    figure.colorbar(image, label="SSIM of the two layers' maps")
    return Chart(figure, pd.DataFrame(matrix, columns=list(layer_names)))


def map_strip(photo_hwc: Tensor, maps_lchw: Tensor, layer_names: Sequence[str], title: str) -> Chart:
    """Its numbers are the key from each layer's number to its name."""
    layers = np.arange(1, len(maps_lchw) + 1)
    tiles = [photo_hwc.numpy(), *maps_lchw.permute(0, 2, 3, 1).numpy()]
    captions = ["photo", *(f"layer {layer}" for layer in layers)]
    figure = mosaic(tiles, captions, min(STRIP_COLUMNS, len(tiles)), title)
    return Chart(figure, pd.DataFrame({"layer": layers, "name": list(layer_names)}))
