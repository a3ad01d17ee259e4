import torch

from trainers.data.augment import DRAWS_PER_IMAGE, augment
from trainers.recipes import RECIPES, Augmentation

IMAGE = torch.rand(1, 3, 9, 9, generator=torch.Generator().manual_seed(0))


def augmented(how, count=100):
    draws = torch.rand(count, DRAWS_PER_IMAGE, generator=torch.Generator().manual_seed(0)) * 2 - 1
    return augment(IMAGE.expand(count, -1, -1, -1), draws, how)


def test_turns_and_mirrors_give_the_eight_exact_symmetries():
    symmetries = [side.rot90(turns, (1, 2)) for side in (IMAGE[0], IMAGE[0].flip(2)) for turns in range(4)]
    results = augmented(Augmentation(quarter_turns=True, resampling="nearest"))
    assert {next(n for n, each in enumerate(symmetries) if each.equal(result)) for result in results} == set(
        range(8)
    )


def test_without_amounts_only_the_mirror_is_left():
    for result in augmented(RECIPES["paper"].augmentation.scaled(0), 10):
        assert result.allclose(IMAGE[0], atol=1e-5) or result.allclose(IMAGE[0].flip(2), atol=1e-5)


def test_each_image_is_changed_in_its_own_way_and_stays_in_range():
    results = augmented(RECIPES["modern"].augmentation)
    assert len(results.mean((1, 2, 3)).unique()) > 95
    assert 0 <= results.min() <= results.max() <= 1
