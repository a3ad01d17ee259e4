import pytest

from selector.diagnosis.fit import judge_fit

CURVE = [0.2 + 0.03 * cut for cut in range(10)] + [0.47] * 20


@pytest.mark.parametrize(
    ("training", "validation", "images", "verdict"),
    [
        (1, 0.96, 300, "balanced"),
        (1, 0.9, 300, "overfit"),
        (0.8, 0.55, 300, "overfit"),
        (0.7, 0.68, 300, "underfit"),
        (0.7, 0.95, 300, "underfit"),
        (0, 0, 1, "underfit"),
        (1, 0.8, 5, "balanced"),
    ],
)
def test_the_gap_and_the_training_accuracy_decide(training, validation, images, verdict):
    fit = judge_fit(training, validation, images, CURVE)
    assert fit.verdict == verdict
    assert verdict in fit.sentences[0]


def test_a_wide_gap_on_few_images_is_told_as_such():
    assert "may be chance" in " ".join(judge_fit(1, 0.8, 5, CURVE).sentences)


def test_the_curve_is_shown_but_does_not_decide():
    steep, flat = (judge_fit(1, 0.96, 300, curve) for curve in (CURVE, [0.9] * 30))
    assert steep.verdict == flat.verdict
    assert "starts at 0.20 and climbs 0.030" in steep.sentences[-1]


@pytest.mark.parametrize("curve", [[], [0.4]])
def test_a_network_of_one_or_two_layers_is_judged_without_its_curve(curve):
    assert "curve" not in " ".join(judge_fit(1, 0.5, 300, curve).sentences)
