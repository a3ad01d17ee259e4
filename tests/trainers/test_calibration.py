import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.calibration import calibration_curve

from trainers.calibration import BINS, ROUNDING, calibrate, calibration_error, fit_temperature, fit_threshold
from trainers.classifier import ModelCard


def drawn(count, temperature):
    """Logits that are off by that temperature, and labels drawn from the true probabilities."""
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (count, 5))
    return (logits * temperature).astype(np.float32), (logits + random.gumbel(size=logits.shape)).argmax(1)


@pytest.mark.parametrize("temperature", [0.3, 1, 4])
def test_a_known_temperature_is_recovered(temperature):
    assert fit_temperature(*drawn(20_000, temperature)) == pytest.approx(temperature, rel=0.03)


def test_the_temperature_minimises_torchs_smoothed_cross_entropy():
    logits, truth = map(torch.from_numpy, drawn(60, 2))
    grid = np.linspace(1, 4, 601)
    losses = [
        torch.nn.functional.cross_entropy(logits / each, truth, label_smoothing=1 / 62) for each in grid
    ]
    assert fit_temperature(logits.numpy(), truth.numpy()) == pytest.approx(grid[np.argmin(losses)], abs=0.01)


def test_a_few_images_without_a_mistake_do_not_make_it_certain():
    truth = np.arange(12) % 3
    logits = np.eye(3)[truth]
    calibration = calibrate(logits, truth)
    confidence = softmax(logits / calibration.temperature, axis=1).max(1)
    assert 0.9 < calibration.threshold < confidence.min() < 0.99


def test_the_error_is_scikit_learns_gap_weighted_by_bin_and_calibrating_lowers_it():
    logits, truth = drawn(4000, 3)
    correct, errors = logits.argmax(1) == truth, []
    for temperature in (1, fit_temperature(logits[:2000], truth[:2000])):
        confidence = softmax(logits.astype(float) / temperature, axis=1).max(1)[2000:]
        accuracies, confidences = calibration_curve(correct[2000:], confidence, n_bins=BINS)
        sizes = np.histogram(confidence, BINS, (0, 1))[0]
        errors.append(calibration_error(confidence, correct[2000:]))
        assert errors[-1] == pytest.approx(
            np.average(abs(accuracies - confidences), weights=sizes[sizes > 0])
        )
    assert errors[1] < errors[0] / 4


@given(st.lists(st.tuples(st.integers(5, 19), st.booleans()), min_size=1, max_size=30))
def test_the_threshold_is_the_lowest_that_halves_the_errors_and_survives_rounding(answers):
    twentieths, correct = map(np.array, zip(*answers, strict=True))
    confidence = twentieths / 20
    halving = [each for each in confidence if np.mean(~correct[confidence >= each]) <= np.mean(~correct) / 2]
    threshold = fit_threshold(confidence, correct)
    for rounded in (confidence, confidence - ROUNDING / 2):
        assert np.array_equal(rounded >= threshold, confidence >= min(halving, default=2))


@pytest.mark.parametrize("threshold", [0.7, 0.6, 1.0])
@pytest.mark.parametrize("kind", [float, np.float32, np.array, torch.tensor])
def test_a_probability_at_the_threshold_is_sure_in_any_type(threshold, kind):
    card, at = ModelCard("resnet18", 1, "ab", 32, "", unsure_below=threshold), np.float32(threshold)
    assert not card.is_unsure(kind(at))
    assert card.is_unsure(kind(np.nextafter(at, np.float32(0))))
