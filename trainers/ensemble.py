"""How several models answer as one, whatever their families and classes."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

import numpy as np

from trainers.class_names import class_numbers
from trainers.classifier import Classifier, ModelCard

Fusion = Literal["average", "max"]


def joint_classes(classifiers: Sequence[Classifier]) -> tuple[list[str], list[np.ndarray]]:
    """The classes that any of the models knows, matched by name, and where each model's own are among them."""
    classes: list[str] = []
    places = []
    for own in (each.card.classes for each in classifiers):
        numbers = class_numbers(own, classes)
        new = np.flatnonzero(numbers < 0).tolist()
        numbers[new] = len(classes) + np.arange(len(new))
        classes += [own[at] for at in new]
        places.append(numbers)
    return classes, places


def joint_card(classifiers: Sequence[Classifier]) -> ModelCard:
    """With their joint classes, and the mean of their thresholds."""
    threshold = fmean(each.card.unsure_below for each in classifiers)
    return replace(classifiers[0].card, classes=joint_classes(classifiers)[0], unsure_below=threshold)


def fuse(probabilities_mnc: np.ndarray, fusion: Fusion) -> np.ndarray:
    """Image by image. The maxima are scaled to sum to 1, so that each image weighs the same in an observation."""
    if fusion == "average":
        return probabilities_mnc.mean(0)
    highest_nc = probabilities_mnc.max(0)
    return highest_nc / highest_nc.sum(1, keepdims=True)
