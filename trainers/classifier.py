"""A trained network with all that is needed to use it: its class names and its preprocessing."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from trainers.data.augment import to_unit_range
from trainers.data.decoding import Photo, decode_image
from trainers.data.framing import Framing, Resize
from trainers.devices import CPU, placed_on
from trainers.errors import UserError
from trainers.formats import pack_tensors, unpack_tensors
from trainers.models.families import Shape, build_network
from trainers.models.network import MEAN, STD, Network, normalise
from trainers.scales import AcrossScales, on_framed_images

WEIGHTS = "artifacts/model.safetensors"
"""Where a stored model's folder has its classifier."""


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

    def is_unsure(self, probability: Any) -> Any:
        """Of a number, an array or a tensor. A probability that equals the threshold is sure."""
        # Rounded as probabilities are, so that the answer is the same in 32 bits and in 64.
        return probability < float(np.float32(self.unsure_below))


class _Undrawn(TorchFunctionMode):
    """Skips drawing initial weights. On the meta device that would import torch's compiler, which is slow."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0] if func is Tensor.normal_ else func(*args, **kwargs or {})


class Classifier(nn.Module):
    """From decoded uint8 images, N×H×W×3, to the calibrated probability of each class."""

    def __init__(self, card: ModelCard, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.card = card
        with torch.device("meta"), _Undrawn():
            network = build_network(card.family, card.depth, len(card.classes), shape=card.shape)
        network.load_state_dict({name: each.clone() for name, each in weights.items()}, assign=True)
        self.model = on_framed_images(network, network.multi_scale)
        """From whole normalised squares to uncalibrated logits."""
        placed_on(CPU, self).eval()

    @property
    def network(self) -> Network:
        """The plain network, which takes normalised images of the card's `image_size`."""
        return cast(Network, self.model.model if isinstance(self.model, AcrossScales) else self.model)

    def forward(self, pixels_nhwc: Tensor) -> Tensor:
        logits = self.model(normalise(to_unit_range(pixels_nhwc), self.card.mean, self.card.std))
        return (logits / self.card.temperature).softmax(1)

    def decode(self, photo: Photo) -> np.ndarray:
        return decode_image(photo, self.card.framing.side, self.card.framing.resize)

    @torch.no_grad()
    def probabilities_of_pixels(self, pixels_nhwc: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(pixels_nhwc).to(self.network.fc.weight.device)).cpu().numpy()

    def save(self, path: Path) -> None:
        path.write_bytes(pack_tensors(self.network.state_dict(), card=json.dumps(asdict(self.card))))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_bytes(path.read_bytes(), f"The model {path}")

    @classmethod
    def from_bytes(cls, content: bytes, what: str) -> Self:
        weights, notes = unpack_tensors(content, what)
        try:
            return cls(ModelCard(**json.loads(notes["card"])), weights)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise UserError(
                f"{what} is not one that this cutcurve knows ({cause}). Upgrade cutcurve."
            ) from error
