"""A network's maps and SSIM matrices on the probe images."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from selector.curve import cut_curve
from selector.maps import guided_maps_in_batches
from selector.settings import MOST_PROBE_IMAGES
from selector.ssim import ssim_matrix
from trainers.data.augment import to_unit_range
from trainers.data.batches import in_order
from trainers.data.framing import SCALES
from trainers.data.labelled import LabelledImages
from trainers.memory import ImagesAtOnce
from trainers.models.network import Network, normalise
from trainers.scales import centre_crop

FEWEST_PROBE_IMAGES = 16
IMAGES_AT_ONCE = 16


@dataclass(frozen=True)
class Evidence:
    layers: list[str]
    ssim: Tensor
    """N×L×L."""
    photo: Tensor
    """The first probe image, H×W×3. Only its maps are kept, so that memory does not grow with the images."""
    maps: Tensor
    """L×3×H×W."""

    @property
    def curves(self) -> Tensor:
        return cut_curve(self.ssim)

    @property
    def mean_curve(self) -> list[float]:
        return self.curves.mean(0).double().round(decimals=6).tolist()

    def first(self, layers: int) -> Self:
        """A layer's map depends on no later layer, so this is the evidence of a shallower cut."""
        return type(self)(
            self.layers[:layers], self.ssim[:, :layers, :layers], self.photo, self.maps[:layers]
        )

    def to_store(self) -> dict[str, Tensor]:
        return {"ssim": self.ssim.mean(0), "photo": self.photo, "maps": self.maps}


def probe_images(validation: LabelledImages, count: int | None, seed: int) -> LabelledImages:
    """A seeded sample in which every class appears once before any appears twice."""
    if count is None:
        count = min(max(len(np.unique(validation.labels)), FEWEST_PROBE_IMAGES), MOST_PROBE_IMAGES)
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(validation))
    by_class = shuffled[np.argsort(validation.labels[shuffled], kind="stable")]
    labels = validation.labels[by_class]
    place_in_class = np.arange(len(labels)) - np.searchsorted(labels, labels)
    return validation.subset(by_class[np.lexsort((random.random(len(labels)), place_in_class))[:count]])


def gather_evidence(
    network: Network, images: LabelledImages, announce: Callable[[str], None] = warnings.warn
) -> Evidence:
    """Of a network with two paths: the mean of their matrices, and the last one's maps."""

    def along(path: nn.Module, at_once: int) -> Evidence:
        matrices: list[Tensor] = []
        for positions in in_order(len(images), at_once):
            images_nchw = to_unit_range(torch.from_numpy(images.read(positions)))
            if network.multi_scale:
                images_nchw = centre_crop(images_nchw, SCALES[0])
            for maps in guided_maps_in_batches(path, normalise(images_nchw)):
                if not matrices:
                    photo = (images_nchw[0].permute(1, 2, 0) * 255).round().byte()
                    first_maps = maps.pixels[0].to("cpu", copy=True)
                matrices.append(ssim_matrix(maps.pixels).cpu())
        return Evidence(maps.layers, torch.cat(matrices), photo, first_maps)

    memory = ImagesAtOnce(IMAGES_AT_ONCE, announce)
    by_path = [memory.attempt(partial(along, path)) for path in network.paths()]
    return replace(by_path[-1], ssim=torch.stack([each.ssim for each in by_path]).mean(0))
