"""How a network is trained: optimiser, schedule and augmentation."""

from dataclasses import dataclass, replace
from typing import Literal, Self

WARM_UP = 0.05
COOL_DOWN = 0.7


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

    def scaled(self, strength: float) -> Self:
        amounts = ("rotation_degrees", "shear_degrees", "zoom", "shift", "colour")
        return replace(self, **{name: getattr(self, name) * strength for name in amounts})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimiser: Literal["muon", "adamw", "adam"]
    """`adam` gives every weight the same rate; the others give each kind of weight its own."""
    learning_rate: float
    weight_decay: float = 0
    batch_size: int
    label_smoothing: float = 0
    schedule: Literal["constant", "trapezoid"]
    augmentation: Augmentation

    def rate_at(self, progress: float) -> float:
        """The learning rate when `progress`, from 0 to 1, of the training is done."""
        if self.schedule == "constant":
            return self.learning_rate
        return self.learning_rate * min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)


RECIPES = {
    "modern": Recipe(
        optimiser="muon",
        learning_rate=7e-3,
        weight_decay=0.1,
        batch_size=32,
        label_smoothing=0.1,
        schedule="trapezoid",
        # Interpolation would blur the fine texture that validation images keep.
        augmentation=Augmentation(quarter_turns=True, shift=0.06, colour=0.1, resampling="nearest"),
    ),
    "paper": Recipe(
        optimiser="adam",
        learning_rate=1e-3,
        batch_size=16,
        schedule="constant",
        augmentation=Augmentation(shear_degrees=0.2, zoom=0.2),
    ),
}
