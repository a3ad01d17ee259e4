"""Does a model lean on the background? Its accuracy with only the green pixels kept, and with them blanked out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from skimage.color import rgb2hsv
from skimage.morphology import remove_small_holes, remove_small_objects
from torch import nn

from trainers.data.batches import Batches
from trainers.data.labelled import LabelledImages
from trainers.evaluation import evaluate

GREEN_HUES = (48 / 360, 180 / 360)
LEAST_SATURATION, LEAST_VALUE = 0.1, 0.08
SPECK, PINHOLE = 0.001, 0.005
"""Shares of the image, so that a photo has the same mask at any size."""


def green_mask(image_hwc: np.ndarray) -> np.ndarray:
    """True on the plant, as far as it is green. Specks are removed and pinholes filled."""
    hue, saturation, value = np.moveaxis(rgb2hsv(image_hwc.astype(np.float32) / 255), -1, 0)
    green = (
        (GREEN_HUES[0] <= hue)
        & (hue <= GREEN_HUES[1])
        & (saturation >= LEAST_SATURATION)
        & (value >= LEAST_VALUE)
    )
    # By area, and not by an opening, which would also erase a blade of grass.
    green = remove_small_objects(green, max_size=round(SPECK * green.size), connectivity=2)
    return remove_small_holes(green, max_size=round(PINHOLE * green.size))


@dataclass(frozen=True)
class Reliance:
    """Accuracies of one epoch's weights, on the same images."""

    epoch: int
    whole: float
    green_only: float
    without_plant: float


@dataclass(frozen=True)
class Segmented:
    """Images in memory, with their masks."""

    pixels_nhwc: np.ndarray
    masks_nhw: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, images: LabelledImages) -> Self:
        pixels_nhwc = images.read(np.arange(len(images)))
        return cls(pixels_nhwc, np.stack([green_mask(image) for image in pixels_nhwc]), images.labels)

    @property
    def green_only(self) -> np.ndarray:
        return self.pixels_nhwc * self.masks_nhw[..., None]

    @property
    def without_plant(self) -> np.ndarray:
        return self.pixels_nhwc * ~self.masks_nhw[..., None]

    def reliance(self, model: nn.Module, epoch: int, device: torch.device) -> Reliance:
        def accuracy(pixels_nhwc: np.ndarray) -> float:
            images = LabelledImages(pixels_nhwc, np.arange(len(self.labels)), self.labels)
            return evaluate(model, Batches(images, device))[0].accuracy

        return Reliance(epoch, *map(accuracy, (self.pixels_nhwc, self.green_only, self.without_plant)))
