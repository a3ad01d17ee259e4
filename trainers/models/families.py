"""The model families that can be named, and how deep each goes. Importing this does not import torch."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    from trainers.models.network import Network

SHARED_CONVOLUTIONS = 4
"""VGG-16's first two blocks, which HGO-CNN's branches share."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What, beside its depth and classes, decides a network's layers. A family reads what applies to it."""

    image_size: int = 224
    width: float = 1
    fusion: Literal["sum", "concat"] = "sum"
    organs: int = 7


@dataclass(frozen=True, kw_only=True)
class Family:
    title: str
    stages: tuple[int, ...]
    """Blocks at each resolution."""
    depths: tuple[int, ...]
    """The default candidates."""
    imagenet: str | None
    """timm's name of its ImageNet weights."""
    batch_norm: bool = True
    """Whether every convolution has one."""
    multi_scale: ClassVar[bool] = False

    @property
    def full_depth(self) -> int:
        return sum(self.stages)

    def build(self, depth: int, classes: int, shape: Shape) -> "Network":
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Residual(Family):
    stages: tuple[int, ...] = (3, 4, 6, 3)
    depths: tuple[int, ...] = (3, 5, 7, 10, 13, 16)
    bottleneck: int | None = None
    """Channels inside the first bottleneck. None for blocks of two convolutions."""
    groups: int = 1

    def build(self, depth: int, classes: int, shape: Shape) -> "Network":
        from trainers.models.resnet import ResNet

        return ResNet(self, depth, classes)


@dataclass(frozen=True, kw_only=True)
class Plain(Family):
    stages: tuple[int, ...] = (2, 2, 3, 3, 3)
    channels: tuple[int, ...] = (64, 128, 256, 512, 512)
    depths: tuple[int, ...] = (4, 7, 10, 13)

    def build(self, depth: int, classes: int, shape: Shape) -> "Network":
        from trainers.models.plain import PlainNetwork

        return PlainNetwork(self, depth, classes, shape.width)


class OnePath(Family):
    multi_scale = True

    def build(self, depth: int, classes: int, shape: Shape) -> "Network":
        from trainers.models.vgg_top import VggWithTop

        return VggWithTop(depth, classes, shape)


class TwoPaths(Family):
    multi_scale = True

    def build(self, depth: int, classes: int, shape: Shape) -> "Network":
        from trainers.models.hgo import Hgo

        return Hgo(depth, classes, shape)


VGG16 = Plain(title="VGG-16", batch_norm=False, imagenet="vgg16.tv_in1k")
FAMILIES: dict[str, Family] = {
    "resnet18": Residual(
        title="ResNet-18", stages=(2, 2, 2, 2), depths=(2, 3, 4, 6, 8), imagenet="resnet18.a1_in1k"
    ),
    "resnet34": Residual(title="ResNet-34", imagenet="resnet34.a1_in1k"),
    "resnet50": Residual(title="ResNet-50", bottleneck=64, imagenet="resnet50.a1_in1k"),
    "resnet101": Residual(
        title="ResNet-101",
        stages=(3, 4, 23, 3),
        depths=(3, 5, 7, 13, 20, 33),
        bottleneck=64,
        imagenet="resnet101.a1_in1k",
    ),
    "resnext50": Residual(title="ResNeXt-50", bottleneck=128, groups=32, imagenet="resnext50_32x4d.a1_in1k"),
    "vgg16": VGG16,
    "vgg16_bn": Plain(title="VGG-16 with batch norm", imagenet="vgg16_bn.tv_in1k"),
    # The paper gives these widths only in a supplement, so they are our own.
    "shallow": Plain(
        title="The shallow CNN",
        stages=(1, 2, 3, 3, 4),
        channels=(32, 48, 96, 192, 256),
        depths=(6, 8, 10, 13),
        imagenet=None,
    ),
    "hgo": TwoPaths(
        title="HGO-CNN", batch_norm=False, stages=VGG16.stages[2:], depths=(3, 6, 9), imagenet=VGG16.imagenet
    ),
    "vgg16_top": OnePath(
        title="VGG-16 with its top",
        batch_norm=False,
        stages=VGG16.stages,
        depths=(13,),
        imagenet=VGG16.imagenet,
    ),
}
ALIASES = {
    "2-Conv-ResNet": ("resnet50", 3),
    "3-Conv-ResNet": ("resnet50", 7),
    "4-Conv-ResNet": ("resnet50", 13),
    "Shallow-CNN-6": ("shallow", 6),
    "Shallow-CNN-13": ("shallow", 13),
}
"""The depth paper's names, each for a family at one depth."""
OTHER_SPELLINGS = {"resnext": "resnext50", "resnext50_32x4d": "resnext50", "vgg": "vgg16"}


def find_model(name: str) -> tuple[str, int | None]:
    """The family that a name stands for, and its depth if it fixes one. Case and punctuation do not count."""
    known: dict[str, tuple[str, int | None]] = {each: (each, None) for each in FAMILIES}
    known |= {spelling: (family, None) for spelling, family in OTHER_SPELLINGS.items()} | ALIASES
    for spelling, model in known.items():
        if _bare(spelling) == _bare(name):
            return model
    raise ValueError(f"should be one of {', '.join([*FAMILIES, *ALIASES])}")


def _bare(name: str) -> str:
    return re.sub(r"[\W_]|cnn", "", name.casefold())


def build_network(
    family: str, depth: int, classes: int, seed: int = 0, shape: Shape | None = None
) -> "Network":
    """A family cut after `depth` blocks. With one seed, every cut starts from the same weights up to its head."""
    import torch

    if not 1 <= depth <= FAMILIES[family].full_depth:
        raise ValueError(f"depth must be from 1 to {FAMILIES[family].full_depth} for {family}; got {depth}.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return FAMILIES[family].build(depth, classes, shape or Shape())
