"""A trained network with all that is needed to use it: its class names and its preprocessing."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from trainers.data.augment import to_unit_range
from trainers.data.decoding import decode_image
from trainers.formats import pack_tensors, unpack_tensors
from trainers.models.families import build_network
from trainers.models.network import MEAN, STD, normalise


@dataclass(frozen=True)
class ModelCard:
    family: str
    depth: int
    classes: Sequence[str]
    image_size: int
    dataset_digest: str
    resize: str = "squash"
    mean: Sequence[float] = MEAN
    std: Sequence[float] = STD


class Classifier(nn.Module):
    """From decoded uint8 images, N×H×W×3, to the probability of each class."""

    def __init__(self, card: ModelCard, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.card = card
        self.network = build_network(card.family, card.depth, len(card.classes))
        self.network.load_state_dict(weights)
        self.to(memory_format=torch.channels_last).eval()

    def forward(self, pixels_nhwc: Tensor) -> Tensor:
        return self.network(normalise(to_unit_range(pixels_nhwc), self.card.mean, self.card.std)).softmax(1)

    @torch.no_grad()
    def probabilities(self, photos: Sequence[Path | bytes]) -> np.ndarray:
        pixels_nhwc = np.stack([decode_image(photo, self.card.image_size) for photo in photos])
        return self(torch.from_numpy(pixels_nhwc).to(self.network.fc.weight.device)).cpu().numpy()

    def save(self, path: Path) -> None:
        path.write_bytes(pack_tensors(self.network.state_dict(), card=json.dumps(asdict(self.card))))

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, notes = unpack_tensors(path.read_bytes(), f"The model {path}")
        return cls(ModelCard(**json.loads(notes["card"])), weights)
