"""What a run records. Every decision is a pure function of these, so resuming is replaying."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from trainers.background import Reliance
from trainers.calibration import Calibration
from trainers.recipes import Recipe
from trainers.stages import CONTENDING, FINAL, WHOLE


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Scores(Record):
    loss: float
    accuracy: float
    macro_f1: float


class Epoch(Record):
    number: int
    """The probe is epoch 1, or epoch 0 if it ended before its epoch did."""
    stage: str = WHOLE
    learning_rate: float | None = None
    """At its last step."""
    train_loss: float
    validation: Scores
    """In HGO-CNN's organ stage, of the organs."""
    curve: list[float] | None = None
    """The cut curve, if this is one of `--curve-epochs`."""
    seconds: float
    power: float = 1
    """The CPUs, or the GPUs, that it had for those seconds."""
    ended_at: float
    marks: str = ""
    """One for each validation image, 1 if it was right and 0 if not. Kept for the probe and the best epoch."""

    @property
    def compute(self) -> float:
        return self.seconds * self.power

    @property
    def merit(self) -> tuple[float, float]:
        return self.validation.accuracy, -self.validation.loss

    @property
    def correct(self) -> np.ndarray:
        return np.frombuffer(self.marks.encode(), "S1") == b"1"


def epoch_in_words(number: int) -> str:
    return f"epoch {number}" if number else "the end of the probe"


class Probe(Record):
    steps: int
    steps_in_epoch: int
    layer_names: tuple[str, ...]
    curves: list[list[float]]
    """A cut curve for each probe image."""
    untrained_curve: list[float] | None = None
    """Measured for the deepest candidate only."""
    seconds: float
    """Spent on maps and SSIM."""

    @property
    def curve(self) -> np.ndarray:
        return np.mean(self.curves, axis=0)


class Review(Record):
    """What is measured of the best epoch when training ends, for the verdict and the report."""

    training: Scores
    """On a sample of the training images, unchanged."""
    curve: list[float]
    background: tuple[Reliance, ...]
    """At the first epoch and the best, on a sample of the validation images."""
    background_images: int
    green_share: float
    """Of those images' pixels."""
    calibration: Calibration
    calibration_error: tuple[float, float]
    """On the test images, before and after calibration."""


class Candidate(Record):
    depth: int
    layers: int
    parameters: int
    multiply_adds: int
    recipe: Recipe
    search_trial: str | None = None
    """Set where Optuna, and not the user, chose the recipe."""
    probe: Probe | None = None
    epochs: tuple[Epoch, ...] = ()
    test: Scores | None = None
    """Measured when training ends, to be reported. No decision reads it."""
    review: Review | None = None
    failure: str | None = None

    @property
    def name(self) -> str:
        return (
            self.probe_name if self.search_trial is None else f"{self.probe_name}-search-{self.search_trial}"
        )

    @property
    def probe_name(self) -> str:
        return f"depth-{self.depth:02d}"

    @property
    def trained(self) -> bool:
        return self.test is not None

    @property
    def finished(self) -> bool:
        return self.trained or self.failure is not None

    @property
    def best(self) -> Epoch:
        contending = [epoch for epoch in self.epochs if epoch.stage in CONTENDING]
        return max(contending or self.epochs[:1], key=lambda epoch: epoch.merit)

    @property
    def kept(self) -> Epoch:
        """The epoch whose weights are the model: the best, unless a last fine-tuning followed."""
        return self.epochs[-1] if self.epochs[-1].stage == FINAL else self.best

    @property
    def milestones(self) -> list[Epoch]:
        """The epochs whose weights outlast the training."""
        special = (self.epochs[0], self.best, self.kept)
        return [epoch for epoch in self.epochs if epoch.curve or any(epoch is each for each in special)]

    @property
    def probe_compute(self) -> float:
        return (self.probe.seconds + self.epochs[0].seconds) * self.epochs[0].power if self.probe else 0.0

    @property
    def training_compute(self) -> float:
        return sum(epoch.compute for epoch in self.epochs[1:])

    def after(self, epoch: Epoch) -> Self:
        first, *later = epochs = (*self.epochs, epoch)
        best = self.changed(epochs=epochs).best
        return self.changed(
            epochs=(first, *(each if each is best else each.changed(marks="") for each in later))
        )

    def as_probed(self) -> Self:
        return self.changed(epochs=self.epochs[:1], test=None, review=None)
