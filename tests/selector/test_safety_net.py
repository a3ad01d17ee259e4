"""A synthetic task that the elbow cannot know to be hard."""

from dataclasses import replace

import numpy as np

from selector.decision import Rule
from selector.settings import SelectSettings
from selector.verdict import verdict
from tests.benches import labelled, make_bench, play
from trainers.data.labelled import Splits
from trainers.recipes import Augmentation

HEIGHT, WIDTH, BAR = 8, 80, 10


def far_apart_bars(count, seed):
    """Do the bars at the two edges have the same colour? Five blocks see 59 px, and the gap is 60."""
    random = np.random.default_rng(seed)
    pixels = (
        random.integers(72, 184, size=(count, HEIGHT // 4, WIDTH // 4, 3), dtype=np.uint8)
        .repeat(4, 1)
        .repeat(4, 2)
    )
    left, right = np.arange(count) % 2, np.arange(count) // 2 % 2
    colours = np.array([(255, 0, 0), (0, 0, 255)])
    pixels[:, :, :BAR], pixels[:, :, -BAR:] = colours[left, None, None], colours[right, None, None]
    return labelled(pixels, (left == right).astype(int))


def test_the_safety_net_finds_the_depth_that_the_elbow_misses(tmp_path):
    settings = SelectSettings(depths=(3, 5, 10), epochs=6, probe_images=8, image_size=32)
    splits = Splits(
        ("different", "same"), *(far_apart_bars(count, seed) for seed, count in enumerate((512, 100, 100)))
    )
    bench, candidates = make_bench(tmp_path, settings, splits)
    # These strips cannot be turned on their side.
    candidates = [
        each.changed(recipe=replace(each.recipe, augmentation=Augmentation())) for each in candidates
    ]
    strict = play(bench, candidates, Rule(strict=True, chance=0.5))
    default = play(bench, candidates, Rule(chance=0.5))
    assert strict.champion.test.accuracy <= 0.75
    assert default.champion.test.accuracy >= 0.95
    assert "The elbow was overruled" in " ".join(verdict(default, 100))
