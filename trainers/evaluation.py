"""How well a network does on held-out images."""

from collections.abc import Callable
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
from trainers.scoring.class_scores import class_scores

BATCH = 32


@dataclass(frozen=True)
class Answers:
    """A head's answer for each image, beside the truth."""

    predicted: np.ndarray
    truth: np.ndarray
    loss: float
    confidence: np.ndarray
    """The probability given to the predicted class."""
    calibrated: np.ndarray
    """The same at the temperature that was asked for."""

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have images here."""
        classes = range(max(self.truth.max(), self.predicted.max()) + 1)
        return float(class_scores(self.predicted, self.truth, classes)["f1"].mean())


def evaluate(
    model: nn.Module,
    batches: Batches,
    exact: bool = False,
    at_once: ImagesAtOnce | None = None,
    temperature: float = 1,
) -> list[Answers]:
    """The answers of each of the model's heads. `exact` computes in 32 bits, as the saved model will."""

    def answer(logits: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        logits_nch = torch.atleast_3d(logits)
        confidences = ((logits_nch / each).softmax(1).amax(1) for each in (1, temperature))
        return logits_nch.argmax(1), cross_entropy(logits_nch, labels), *confidences

    predicted, losses, confidence, calibrated = (
        each.T for each in _gather(model, batches, answer, exact, at_once)
    )
    return [
        Answers(
            predicted[head],
            batches.images.labels,
            float(losses[head].mean()),
            confidence[head],
            calibrated[head],
        )
        for head in range(len(predicted))
    ]


def exact_logits(model: nn.Module, batches: Batches, at_once: ImagesAtOnce | None = None) -> np.ndarray:
    return _gather(model, batches, lambda logits, _: (logits,), True, at_once)[0]


def _gather(
    model: nn.Module,
    batches: Batches,
    keep: Callable[[Tensor, Tensor], tuple[Tensor, ...]],
    exact: bool,
    at_once: ImagesAtOnce | None,
) -> list[np.ndarray]:
    """What `keep` takes from each batch's logits and labels, joined."""

    def run(size: int) -> list[tuple[Tensor, ...]]:
        return [
            keep(model(normalise(to_unit_range(pixels_nhwc))).float(), labels)
            for pixels_nhwc, labels in batches.read(in_order(len(batches.images), size))
        ]

    model.eval()
    with torch.no_grad(), (full_precision if exact else mixed_precision)(batches.device):
        kept = (at_once or ImagesAtOnce(BATCH)).attempt(run)
    return [torch.cat(parts).cpu().numpy() for parts in zip(*kept, strict=True)]
