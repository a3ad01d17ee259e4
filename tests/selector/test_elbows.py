import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from selector import elbow
from selector.elbows import Interval, common_elbow, elbow_interval
from tests.records import curve_with_elbow

quick = settings(max_examples=100, deadline=None, derandomize=True)
curves = st.lists(st.integers(-8, 24), max_size=70).map(lambda steps: np.cumsum(steps) / 1024)


def after_the_last_rise(curve):
    layers, c = len(curve) + 1, dict(enumerate(curve, 1))
    rising = [k for k in range(3, layers - 2) if (c[k + 2] - c[k - 2]) / 4 >= 0.005]
    layer = max(rising, default=0) + 1
    return None if layers < 8 or layer in range(layers - 3, layers + 1) else layer


@quick
@given(st.lists(st.integers(3, 12), max_size=70).map(lambda steps: np.cumsum(steps) / 1024))
def test_on_a_curve_that_never_stalls_the_elbow_follows_the_last_rise(curve):
    assert elbow(curve) == after_the_last_rise(curve)


@pytest.mark.parametrize(("late_gain", "expected"), [(0.01, 20), (0.1, None)])
def test_after_a_long_flat_stretch_a_twitch_does_not_count_but_a_real_rise_does(late_gain, expected):
    curve = curve_with_elbow(69, 20)
    curve[-5:] += late_gain * np.arange(1, 6)
    assert after_the_last_rise(curve) is None
    assert elbow(curve) == expected


@quick
@given(curves, st.integers(0, 30))
def test_neither_an_offset_nor_a_longer_flat_tail_moves_the_elbow(curve, more):
    levelled = np.pad(curve, (0, 8), "edge") if len(curve) else np.zeros(8)
    assert elbow(np.pad(levelled, (0, more), "edge") + 0.25) == elbow(levelled) is not None


@pytest.mark.parametrize(
    ("layers", "bend", "expected"),
    [(69, 27, 27), (31, 27, 27), (31, 28, None), (31, None, None), (6, 2, None)],
)
def test_worked_cases(layers, bend, expected):
    assert elbow(torch.tensor(curve_with_elbow(layers, bend))) == expected


@pytest.mark.parametrize("curve", [[0.1] * 10 + [float("nan")], np.zeros((2, 30))])
def test_a_broken_curve_is_refused(curve):
    with pytest.raises(ValueError, match="curve must"):
        elbow(curve)


def test_curves_without_an_elbow_have_no_vote():
    assert common_elbow([curve_with_elbow(69, bend) for bend in (None, 20, 25, None)]) == 22.5


def test_the_interval_is_as_wide_as_the_images_disagree():
    def interval(*bends):
        return elbow_interval([[curve_with_elbow(69, bend) for bend in bends]])

    assert interval(25, 25, 25, 25) == Interval(25, 25)
    wide = interval(15, 20, 25, 30, 35, 40)
    assert 15 <= wide.low < 30 < wide.high <= 40
    assert interval(20, 20, None, None).high is None
