import pytest

from selector.diagnosis.reliance import describe_reliance
from trainers.background import Reliance

FIRST = Reliance(1, 0.4, 0.25, 0.1)


@pytest.mark.parametrize(
    ("whole", "green_only", "without_plant", "words"),
    [
        (0.95, 0.93, 0.12, "goes by the plant"),
        (0.95, 0.4, 0.6, "leans on the background"),
        (0.95, 0.4, 0.12, "upset by a changed background"),
        (0.95, 0.93, 0.6, "green parts are enough"),
        (0.21, 0.115, 0.2, "leans on the background"),
        (270 / 300, 240 / 300, 0.1, "upset by a changed background"),
        (0.15, 0.15, 0.1, "too near guessing"),
    ],
)
def test_both_tests_are_read_together(whole, green_only, without_plant, words):
    scores, reading = describe_reliance([FIRST, Reliance(9, whole, green_only, without_plant)], 300, 0.3, 0.1)
    assert words in reading
    assert "(25.0% at epoch 1)" in scores


@pytest.mark.parametrize(("share", "words"), [(0.004, "almost nothing"), (0.97, "almost everything")])
def test_a_mask_that_separates_nothing_gives_no_reading(share, words):
    (sentence,) = describe_reliance([FIRST], 300, share, 0.1)
    assert words in sentence
