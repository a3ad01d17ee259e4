"""How a photo becomes a square of pixels."""

from dataclasses import dataclass
from typing import Literal, Self

Resize = Literal["squash", "crop"]
CROP, SCALES = 224, (256, 385, 512)
"""HGO-CNN's crop, and the shorter sides of the photo that it is taken from. Other sizes keep these proportions."""


@dataclass(frozen=True)
class Framing:
    side: int
    resize: Resize = "squash"
    """`squash` stretches the whole photo; `crop` keeps its aspect and takes the square in its middle."""

    @classmethod
    def for_network(cls, image_size: int, multi_scale: bool) -> Self:
        return cls(round(image_size * SCALES[-1] / CROP), "crop") if multi_scale else cls(image_size)

    def __str__(self) -> str:
        return f"{self.side} px" + ", cropped" * (self.resize == "crop")

    @property
    def key(self) -> str:
        return f"{self.side}px" + "-crop" * (self.resize == "crop")


def crop_size(side: int) -> int:
    """The network's image size, from the side of the square that was framed for it."""
    return round(side * CROP / SCALES[-1])
