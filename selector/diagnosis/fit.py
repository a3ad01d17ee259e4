"""Underfit, balanced or overfit. Accuracy decides; the curve's start and climb are only shown.

The paper reads overfitting from one curve beside another, so a curve alone has nothing to be judged against.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trainers.scoring.noise import Z_95, standard_error

Verdict = Literal["underfit", "balanced", "overfit"]

OVERFIT_GAP = 0.10
UNDERFIT_BELOW = 0.90
"""Accuracy on the training images."""
CLIMB_LAYERS = 10
"""A fixed span, so that networks of different depths compare."""


@dataclass(frozen=True)
class Fit:
    verdict: Verdict
    training_accuracy: float
    validation_accuracy: float
    gap: float
    noise: float
    """A gap that chance exceeds one time in forty, with so many validation images."""
    curve_start: float | None
    curve_climb: float | None

    @property
    def sentences(self) -> list[str]:
        return [*self.finding, *describe_climb(self.curve_start, self.curve_climb)]

    @property
    def finding(self) -> list[str]:
        scores = f"{self.training_accuracy:.1%} on its training images and {self.validation_accuracy:.1%} on validation"
        if self.verdict == "overfit":
            return [
                f"The model is overfit: it scores {scores}, a gap of {100 * self.gap:.1f} points.",
                "More photos would help most.",
            ]
        if self.verdict == "underfit":
            return [
                f"The model is underfit: it scores only {scores}.",
                "Try more epochs, larger images or more depth.",
            ]
        doubt = ["That gap is wide, but with so few validation images it may be chance."]
        return [f"The fit is balanced: the model scores {scores}.", *doubt * (self.gap >= OVERFIT_GAP)]


def judge_fit(
    training_accuracy: float, validation_accuracy: float, validation_images: int, curve: Sequence[float]
) -> Fit:
    gap = round(training_accuracy - validation_accuracy, 9)
    between = (training_accuracy + validation_accuracy) / 2
    noise = Z_95 * standard_error(between, validation_images)
    verdict: Verdict = "balanced"
    if gap >= OVERFIT_GAP and gap > noise:
        verdict = "overfit"
    elif training_accuracy < UNDERFIT_BELOW:
        verdict = "underfit"
    return Fit(verdict, training_accuracy, validation_accuracy, gap, noise, *start_and_climb(curve))


def start_and_climb(curve: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    """C(1), and the mean rise a layer from there to C(CLIMB_LAYERS) or the curve's end."""
    early = [float(value) for value in curve[:CLIMB_LAYERS]]
    if len(early) < 2:
        return None, None
    return early[0], (early[-1] - early[0]) / (len(early) - 1)


def describe_climb(start: float | None, climb: float | None) -> list[str]:
    if start is None or climb is None:
        return []
    return [f"Its cut curve starts at {start:.2f} and climbs {climb:.3f} a layer at first."]
