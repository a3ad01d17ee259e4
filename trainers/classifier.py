"""A trained network with all that is needed to use it: its class names and its preprocessing."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from trainers.data.augment import to_unit_range
from trainers.data.decoding import decode_image
from trainers.data.framing import Framing, Resize
from trainers.formats import pack_tensors, unpack_tensors
from trainers.models.families import Shape, build_network
from trainers.models.network import MEAN, STD, Network, normalise
from trainers.scales import AcrossScales, on_framed_images


@dataclass(frozen=True)
class ModelCard:
    family: str
    depth: int
    classes: Sequence[str]
    image_size: int
    dataset_digest: str
    resize: Resize = "squash"
    mean: Sequence[float] = MEAN
    std: Sequence[float] = STD
    width: float = 1
    fusion: Literal["sum", "concat"] = "sum"
    organs: Sequence[str] = ()
    epoch: int | None = None
    temperature: float = 1
    unsure_below: float = 0

    @property
    def framing(self) -> Framing:
        """What a photo is decoded to. A model that crops takes a larger square than its `image_size`."""
        return Framing.for_network(self.image_size, self.resize == "crop")

    @property
    def shape(self) -> Shape:
        return Shape(
            image_size=self.image_size, width=self.width, fusion=self.fusion, organs=len(self.organs)
        )


class Classifier(nn.Module):
    """From decoded uint8 images, N×H×W×3, to the calibrated probability of each class."""

    def __init__(self, card: ModelCard, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.card = card
        with torch.device("meta"):
            network = build_network(card.family, card.depth, len(card.classes), shape=card.shape)
        network.load_state_dict({name: each.clone() for name, each in weights.items()}, assign=True)
        self.model = on_framed_images(network, network.multi_scale)
        """From whole normalised squares to uncalibrated logits."""
        self.to(memory_format=torch.channels_last).eval()

    @property
    def network(self) -> Network:
        """The plain network, which takes normalised images of the card's `image_size`."""
        return cast(Network, self.model.model if isinstance(self.model, AcrossScales) else self.model)

    def forward(self, pixels_nhwc: Tensor) -> Tensor:
        logits = self.model(normalise(to_unit_range(pixels_nhwc), self.card.mean, self.card.std))
        return (logits / self.card.temperature).softmax(1)

    def decode(self, photo: Path | bytes) -> np.ndarray:
        return decode_image(photo, self.card.framing.side, self.card.framing.resize)

    @torch.no_grad()
    def probabilities(self, photos: Sequence[Path | bytes]) -> np.ndarray:
        pixels_nhwc = np.stack([self.decode(photo) for photo in photos])
        return self(torch.from_numpy(pixels_nhwc).to(self.network.fc.weight.device)).cpu().numpy()

    def save(self, path: Path) -> None:
        path.write_bytes(pack_tensors(self.network.state_dict(), card=json.dumps(asdict(self.card))))

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, notes = unpack_tensors(path.read_bytes(), f"The model {path}")
        return cls(ModelCard(**json.loads(notes["card"])), weights)
