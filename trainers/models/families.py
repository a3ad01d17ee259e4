"""The model families that can be named, and how deep each goes. Importing this does not import torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trainers.models.network import Network


@dataclass(frozen=True)
class Family:
    title: str
    stages: tuple[int, ...]

    @property
    def full_depth(self) -> int:
        return sum(self.stages)


FAMILIES = {"resnet50": Family("ResNet-50", (3, 4, 6, 3))}


def build_network(family: str, depth: int, classes: int, seed: int = 0) -> "Network":
    """A family cut after `depth` blocks. With one seed, every cut starts from the same weights up to its head."""
    import torch

    from trainers.models.resnet import ResNet

    if not 1 <= depth <= FAMILIES[family].full_depth:
        raise ValueError(f"depth must be from 1 to {FAMILIES[family].full_depth} for {family}; got {depth}.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return ResNet(depth, classes, FAMILIES[family].stages)
