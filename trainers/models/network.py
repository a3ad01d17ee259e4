"""The interface that every family offers."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def normalise(images_nchw: Tensor, means: Sequence[float] = MEAN, stds: Sequence[float] = STD) -> Tensor:
    """From RGB on the 0–1 scale to what a network takes."""
    channels = zip(images_nchw.unbind(1), means, stds, strict=True)
    scaled_nhwc = torch.stack([(channel - mean) / std for channel, mean, std in channels], dim=-1)
    return scaled_nhwc.permute(0, 3, 1, 2)


def pool(features_nchw: Tensor) -> Tensor:
    # Averaged as NHWC, so that the gradient comes back channels-last like everything that it meets.
    return features_nchw.permute(0, 2, 3, 1).mean((1, 2))


class Network(nn.Module):
    """From normalised images to logits. A shallower cut has the same names for the same weights."""

    fc: nn.Linear
    """The last layer, with an output for each class."""
    multi_scale = False
    """Whether it takes crops of a larger image, at several scales."""

    def paths(self) -> list[nn.Module]:
        """The ways through it along which a cut curve is read."""
        return [self]

    def for_stage(self, stage: str, pretrained: bool) -> nn.Module:
        """The part that a stage of training runs, with what it must not change frozen."""
        return self

    def pretrained_name(self, name: str) -> str | None:
        """What pretrained weights call one of its own. None for one that always starts afresh."""
        return None if name.startswith("fc.") else name


class Chain(Network):
    """A stem, a row of blocks, and a linear head on their average."""

    widths: list[int]
    """Channels after each block."""

    def stem(self, images_nchw: Tensor) -> Tensor:
        return images_nchw

    def blocks(self) -> Iterator[nn.Module]:
        raise NotImplementedError

    def forward(self, images_nchw: Tensor) -> Tensor:
        features = self.stem(images_nchw)
        for block in self.blocks():
            features = block(features)
        return self.fc(pool(features))


def count_parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())
