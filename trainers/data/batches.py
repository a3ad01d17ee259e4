"""Batches of decoded images on the training device."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from trainers.data.labelled import LabelledImages
from trainers.devices import pinned_for, send
from trainers.lookahead import map_ahead

CARD_SHARE = 0.25
"""The most of a GPU's free memory that one split may take. The rest is for the network."""
UPLOAD_IMAGES = 256


class Batches:
    """Keeps the images on a GPU where they fit. Otherwise reads each batch while the one before it is used."""

    def __init__(self, images: LabelledImages, device: torch.device) -> None:
        self.images = images
        self.device = device
        self._resident: Tensor | None = None
        shape = (len(images), *images.pixels.shape[1:])
        if math.prod(shape) < spare_bytes(device):
            self._resident = torch.empty(shape, dtype=torch.uint8, device=device)
            for positions in in_order(len(images), UPLOAD_IMAGES):
                self._resident[positions[0] : positions[-1] + 1] = torch.from_numpy(images.read(positions))

    def read(self, batches: Sequence[np.ndarray]) -> Iterator[tuple[Tensor, Tensor]]:
        """For each array of positions, its uint8 N×H×W×3 pixels and its labels."""
        order, sizes = np.concatenate(batches), [len(batch) for batch in batches]
        labels = send(self.device, torch.from_numpy(self.images.labels[order]).long()).split(sizes)
        if (resident := self._resident) is None:
            return zip(self._stream(batches), labels, strict=True)
        positions = send(self.device, torch.from_numpy(order)).split(sizes)
        return zip((resident[batch] for batch in positions), labels, strict=True)

    def _stream(self, batches: Sequence[np.ndarray]) -> Iterator[Tensor]:
        def load(some: Sequence[np.ndarray]) -> Tensor:
            return pinned_for(self.device, torch.from_numpy(self.images.read(some[0])))

        for pixels_nhwc in map_ahead(load, batches, threads=1, batch=1):
            yield pixels_nhwc.to(self.device, non_blocking=True)


def spare_bytes(device: torch.device) -> float:
    return torch.cuda.mem_get_info(device)[0] * CARD_SHARE if device.type == "cuda" else 0


def in_order(count: int, size: int) -> list[np.ndarray]:
    return np.split(np.arange(count), range(size, count, size))
