"""A diagnosis as numbers and as words."""

from typing import Self

import numpy as np

from selector.diagnosis.fit import Fit, describe_climb, start_and_climb
from selector.diagnosis.reliance import describe_reliance
from selector.elbows import CONFIDENCE, FEWEST_LAYERS, Interval, elbow
from selector.records import Record
from trainers.background import Reliance


class MeanCurve(Record):
    images: int
    cut: list[float]
    difference: list[float]
    start: float | None
    climb: float | None
    elbow: int | None

    @classmethod
    def mean_of(cls, curves_by_image: np.ndarray) -> Self:
        cut = curves_by_image.mean(0).round(6)
        start, climb = start_and_climb(cut.tolist())
        return cls(
            images=len(curves_by_image),
            cut=cut.tolist(),
            difference=np.diff(cut).round(6).tolist(),
            start=start,
            climb=climb,
            elbow=elbow(cut),
        )


class ClassFindings(Record):
    validation_accuracy: float
    curve: MeanCurve


class Findings(Record):
    name: str
    epoch: int
    """That of the model's weights, at which all but `by_epoch` and `background` is measured."""
    layers: list[str]
    fit: Fit | None
    training_images: int
    validation_images: int
    validation_accuracy: float
    curve: MeanCurve
    elbow_interval: Interval
    by_epoch: dict[int, MeanCurve]
    by_class: dict[str, ClassFindings]
    background: tuple[Reliance, ...]
    """At the first epoch that was kept, and at the model's own."""
    background_images: int
    green_share: float
    chance: float

    @property
    def paragraphs(self) -> list[str]:
        finding = self.fit.finding if self.fit else []
        on_curve = [*describe_climb(self.curve.start, self.curve.climb), self._on_elbow()]
        on_background = describe_reliance(
            self.background, self.background_images, self.green_share, self.chance
        )
        return [" ".join(each) for each in (finding, on_curve, on_background) if each]

    def _on_elbow(self) -> str:
        if len(self.layers) < FEWEST_LAYERS:
            return "The curve is too short to show an elbow."
        if self.curve.elbow is None:
            return "The curve rises into its last layers, so no layer looks spare."
        return (
            f"The curve flattens at layer {self.curve.elbow} of {len(self.layers)} "
            f"(layer {self.elbow_interval} in {CONFIDENCE:.0%} of resamples of the images)."
        )
