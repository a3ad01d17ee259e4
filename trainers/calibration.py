"""Probabilities that mean what they say, and the one below which a prediction is unsure. Both set on validation."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

TEMPERATURES = (0.05, 20.0)
BINS = 15
ROUNDING = 1e-4
"""More than a probability differs by between runtimes and batch sizes."""


@dataclass(frozen=True)
class Calibration:
    temperature: float
    """The logits are divided by it."""
    threshold: float
    """A prediction with a lower probability is unsure."""


def calibrate(logits_nc: np.ndarray, truth: np.ndarray) -> Calibration:
    temperature = fit_temperature(logits_nc, truth)
    confidence = softmax(logits_nc / temperature, axis=1).max(1)
    return Calibration(temperature, fit_threshold(confidence, logits_nc.argmax(1) == truth))


def fit_temperature(logits_nc: np.ndarray, truth: np.ndarray) -> float:
    """The one with the least cross-entropy."""
    # As in Platt's scaling, n images without a mistake do not prove that there never is one.
    doubt = 1 / (len(truth) + 2)

    def loss(log_temperature: float) -> float:
        log_probabilities = log_softmax(logits_nc / np.exp(log_temperature), axis=1)
        of_truth = log_probabilities[np.arange(len(truth)), truth]
        return -float((1 - doubt) * of_truth.mean() + doubt * log_probabilities.mean())

    return float(np.exp(minimize_scalar(loss, bounds=np.log(TEMPERATURES), method="bounded").x))


def fit_threshold(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The lowest at which the sure predictions are wrong at most half as often as all are. 1 if there is none."""
    order = np.argsort(-confidence, kind="stable")
    errors = np.cumsum(~correct[order]) / np.arange(1, len(order) + 1)
    last_of_its_confidence = np.append(np.diff(confidence[order]) < 0, True)
    good_enough = np.flatnonzero((errors <= errors[-1] / 2) & last_of_its_confidence)
    if not len(good_enough):
        return 1.0
    # A little lower, so that the image which sets it is sure wherever the model runs.
    last_sure, first_unsure = np.append(confidence[order], 0)[good_enough[-1] :][:2]
    return float(np.float32(max(last_sure - ROUNDING, (last_sure + first_unsure) / 2)))


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - correct)).sum() / len(bins))
