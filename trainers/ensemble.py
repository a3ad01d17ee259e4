"""How several models answer as one, whatever their families and classes."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

import numpy as np

from trainers.class_names import class_numbers
from trainers.classifier import Classifier, ModelCard

Fusion = Literal["average", "max"]


def join_cards(classifiers: Sequence[Classifier]) -> tuple[ModelCard, list[np.ndarray]]:
    """A card with all the models' classes, matched by name, and their mean threshold; and each one's places in it."""
    classes: list[str] = []
    places = []
    for own in (each.card.classes for each in classifiers):
        numbers = class_numbers(own, classes)
        new = np.flatnonzero(numbers < 0).tolist()
        numbers[new] = len(classes) + np.arange(len(new))
        classes += [own[at] for at in new]
        places.append(numbers)
    threshold = fmean(each.card.unsure_below for each in classifiers)
    return replace(classifiers[0].card, classes=classes, unsure_below=threshold), places


def fuse(probabilities_mnc: np.ndarray, fusion: Fusion) -> np.ndarray:
    """Image by image. The maxima are scaled to sum to 1, so that each image weighs the same in an observation."""
    if fusion == "average":
        return probabilities_mnc.mean(0)
    highest_nc = probabilities_mnc.max(0)
    return highest_nc / highest_nc.sum(1, keepdims=True)
