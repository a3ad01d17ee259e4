"""How well a network does on held-out images."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from trainers.data.augment import to_unit_range
from trainers.data.batches import Batches, in_order
from trainers.devices import full_precision, mixed_precision
from trainers.loop import cross_entropy
from trainers.memory import ImagesAtOnce
from trainers.models.network import normalise

BATCH = 32


@dataclass(frozen=True)
class Answers:
    """A head's answer for each image, beside the truth."""

    predicted: np.ndarray
    truth: np.ndarray
    loss: float

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have images here."""
        classes = max(self.truth.max(), self.predicted.max()) + 1
        actual, claimed, hits = (
            np.bincount(labels, minlength=classes)
            for labels in (self.truth, self.predicted, self.truth[self.correct])
        )
        present = actual > 0
        return float((2 * hits[present] / (actual + claimed)[present]).mean())


def evaluate(
    model: nn.Module, batches: Batches, exact: bool = False, at_once: ImagesAtOnce | None = None
) -> list[Answers]:
    """The answers of each of the model's heads. `exact` computes in 32 bits, as the saved model will."""
    model.eval()
    with torch.no_grad(), (full_precision if exact else mixed_precision)(batches.device):
        answers = (at_once or ImagesAtOnce(BATCH)).attempt(lambda size: list(_answer(model, batches, size)))
    predicted, losses = (torch.cat(parts).cpu().numpy() for parts in zip(*answers, strict=True))
    return [
        Answers(predicted[:, head], batches.images.labels, float(losses[:, head].mean()))
        for head in range(predicted.shape[1])
    ]


def _answer(model: nn.Module, batches: Batches, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    for pixels_nhwc, labels in batches.read(in_order(len(batches.images), size)):
        logits_nch = torch.atleast_3d(model(normalise(to_unit_range(pixels_nhwc))))
        yield logits_nch.argmax(1), cross_entropy(logits_nch, labels)
