"""Decoded images with their labels: all that training knows about a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np


class Pixels(Protocol):
    """Rows of H×W×3 uint8 images, such as an array or the decoded cache."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


class JoinedPixels:
    """The rows of several sets, one set after another."""

    def __init__(self, parts: Sequence[Pixels]) -> None:
        self._parts, self._ends = parts, np.cumsum([part.shape[0] for part in parts])
        self.shape = (int(self._ends[-1]), *parts[0].shape[1:])

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray:
        images = np.empty((len(rows), *self.shape[1:]), np.uint8)
        for part, end in zip(self._parts, self._ends, strict=True):
            start = end - part.shape[0]
            inside = (start <= rows) & (rows < end)
            images[inside] = part[rows[inside] - start]
        return images


@dataclass(frozen=True)
class LabelledImages:
    """Image i is `pixels[rows[i]]`, of class number `labels[i]`, and counts `weights[i]` in the loss."""

    pixels: Pixels
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, positions: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[positions]
        return replace(self, rows=self.rows[positions], labels=self.labels[positions], weights=weights)

    def sample(self, count: int, seed: int) -> Self:
        """At most `count` of them, drawn evenly."""
        return self.subset(np.sort(np.random.default_rng(seed).permutation(len(self))[:count]))

    def joined(self, others: "LabelledImages") -> Self:
        """`others` are rows of the same pixels, and count in full."""
        weights = None if self.weights is None else np.append(self.weights, np.ones(len(others)))
        rows, labels = np.append(self.rows, others.rows), np.append(self.labels, others.labels)
        return replace(self, rows=rows, labels=labels, weights=weights)

    def read(self, positions: np.ndarray) -> np.ndarray:
        return self.pixels[self.rows[positions]]


@dataclass(frozen=True)
class Splits:
    classes: tuple[str, ...]
    train: LabelledImages
    validation: LabelledImages
    test: LabelledImages
    by_organ: "Splits | None" = None
    """For HGO-CNN: the images whose organ is known, with organs for classes."""

    @property
    def organs(self) -> tuple[str, ...]:
        return self.by_organ.classes if self.by_organ else ()
