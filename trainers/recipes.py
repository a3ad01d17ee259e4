"""How a network is trained: optimiser, schedule and augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

WARM_UP = 0.05
COOL_DOWN = 0.7
PATIENCE = 5
"""Epochs without a new best, after which validation accuracy has stalled."""


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """Each amount is the most by which an image may change. Half of the images are mirrored."""

    quarter_turns: bool = False
    rotation_degrees: float = 0
    shear_degrees: float = 0
    zoom: float = 0
    shift: float = 0
    colour: float = 0
    resampling: Literal["nearest", "bilinear"] = "bilinear"
    multi_scale: bool = False
    """Take a random crop, at one of HGO-CNN's scales."""
    extra_batch_only: bool = False
    """Leave the images as they are, and add one batch of changed ones to each epoch."""

    def scaled(self, strength: float) -> Self:
        amounts = ("rotation_degrees", "shear_degrees", "zoom", "shift", "colour")
        return replace(self, **{name: getattr(self, name) * strength for name in amounts})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimiser: Literal["muon", "adamw", "adam", "sgd"]
    """`muon` and `adamw` give each kind of weight a rate of its own."""
    learning_rate: float
    head_rate: float = 1
    """For `muon` and `adamw`: how much faster than in training from scratch the head learns."""
    weight_decay: float = 0
    batch_size: int
    label_smoothing: float = 0
    schedule: Literal["constant", "trapezoid", "plateau"]
    augmentation: Augmentation

    def rate_at(self, progress: float, accuracies: Sequence[float] = ()) -> float:
        """The learning rate when `progress`, from 0 to 1, of a stage is done, with `accuracies` on validation."""
        if self.schedule == "constant":
            return self.learning_rate
        if self.schedule == "plateau":
            return self.learning_rate / 10 ** count_stalls(accuracies)
        return self.learning_rate * min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)


def count_stalls(accuracies: Sequence[float]) -> int:
    stalls, waited, best = 0, 0, -1.0
    for accuracy in accuracies:
        waited, best = 0 if accuracy > best else waited + 1, max(best, accuracy)
        if waited == PATIENCE:
            stalls, waited = stalls + 1, 0
    return stalls


MODERN = Recipe(
    optimiser="muon",
    learning_rate=7e-3,
    weight_decay=0.1,
    batch_size=32,
    label_smoothing=0.1,
    schedule="trapezoid",
    # Interpolation would blur the fine texture that validation images keep.
    augmentation=Augmentation(quarter_turns=True, shift=0.06, colour=0.1, resampling="nearest"),
)
PAPER = Recipe(
    optimiser="adam",
    learning_rate=1e-3,
    batch_size=16,
    schedule="constant",
    augmentation=Augmentation(shear_degrees=0.2, zoom=0.2),
)
RECIPES = {
    "modern": MODERN,
    "finetune": replace(MODERN, learning_rate=5e-3, head_rate=3, weight_decay=0.05),
    "paper": PAPER,
    "shallow paper": replace(PAPER, augmentation=replace(PAPER.augmentation, extra_batch_only=True)),
    "hgo paper": Recipe(
        optimiser="sgd",
        learning_rate=0.01,
        weight_decay=1e-4,
        batch_size=32,
        schedule="plateau",
        augmentation=Augmentation(multi_scale=True),
    ),
}
