"""Made-up records, for testing decisions apart from training."""

import numpy as np

from selector.records import Candidate, Epoch, Probe, Review, Scores
from trainers.background import Reliance
from trainers.calibration import Calibration
from trainers.recipes import RECIPES

LAYERS = {1: 6, 3: 14, 5: 23, 7: 31, 10: 44, 13: 56, 16: 69}
VALIDATION_IMAGES = 400
REVIEW = Review(
    training=Scores(loss=0, accuracy=1, macro_f1=1),
    curve=[0.2, 0.3, 0.4],
    background=(Reliance(1, 0.3, 0.2, 0.1), Reliance(2, 0.7, 0.3, 0.5)),
    background_images=300,
    green_share=0.4,
    calibration=Calibration(1.5, 0.62),
    calibration_error=(0.12, 0.03),
)


def curve_with_elbow(layers, elbow):
    """Climbs 0.012 a layer, so that the last slope of 0.005 or more is at the layer before the elbow."""
    return 0.012 * np.minimum(np.arange(1, layers), (elbow or 1000) - 1)


def planned(depth):
    return Candidate(
        depth=depth,
        layers=LAYERS[depth],
        parameters=1000 * depth,
        multiply_adds=depth,
        recipe=RECIPES["modern"],
    )


def epoch(number, accuracy):
    right = round(accuracy * VALIDATION_IMAGES)
    scores = Scores(loss=1 - accuracy, accuracy=accuracy, macro_f1=accuracy)
    marks = "1" * right + "0" * (VALIDATION_IMAGES - right)
    return Epoch(number=number, train_loss=1, validation=scores, seconds=1, ended_at=number, marks=marks)


def probed(depth, elbow, accuracy=0.3):
    curves = [curve_with_elbow(LAYERS[depth], elbow).tolist()] * 4
    probe = Probe(steps=9, steps_in_epoch=9, layer_names=(), curves=curves, seconds=1)
    return planned(depth).changed(probe=probe, epochs=(epoch(1, accuracy),))


def trained(candidate, accuracy, test=0.5):
    return candidate.after(epoch(2, accuracy)).changed(
        test=Scores(loss=1, accuracy=test, macro_f1=test), review=REVIEW
    )
