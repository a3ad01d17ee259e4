"""Decoded images with their labels: all that training knows about a dataset."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np


class Pixels(Protocol):
    """Rows of H×W×3 uint8 images, such as an array or the decoded cache."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class LabelledImages:
    """Image i is `pixels[rows[i]]`, of class number `labels[i]`."""

    pixels: Pixels
    rows: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, positions: np.ndarray) -> Self:
        return replace(self, rows=self.rows[positions], labels=self.labels[positions])

    def read(self, positions: np.ndarray) -> np.ndarray:
        return self.pixels[self.rows[positions]]


@dataclass(frozen=True)
class Splits:
    classes: tuple[str, ...]
    train: LabelledImages
    validation: LabelledImages
    test: LabelledImages
