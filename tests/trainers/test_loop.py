from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from tests.benches import labelled, tinted
from trainers import devices, loop, optimisers
from trainers.data import batches
from trainers.data.augment import to_unit_range
from trainers.data.batches import Batches
from trainers.devices import CPU
from trainers.errors import UserError
from trainers.evaluation import evaluate
from trainers.loop import Trainer
from trainers.memory import ImagesAtOnce
from trainers.models.families import build_network
from trainers.models.network import normalise
from trainers.recipes import RECIPES

MODERN = RECIPES["modern"]


def train(model, images, recipe=MODERN, epochs=1, seed=0, **options):
    trainer = Trainer(model, Batches(images, CPU), recipe, seed, **options)
    for number in range(epochs):
        *_, step = trainer.epoch(number, lambda *_: recipe.learning_rate)
    return step.mean_loss()


def use_precision(monkeypatch, dtype):
    for module in (devices, loop, optimisers):
        monkeypatch.setattr(module, "fast_dtype", lambda _: dtype)


class Cramped(nn.Sequential):
    """Runs out of memory as a GPU would. It has no batch norm, so pieces add up to the whole exactly."""

    def __init__(self, room):
        torch.manual_seed(0)
        convolutions = nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Conv2d(8, 8, 3)
        super().__init__(*convolutions, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3))
        self.room = room

    def forward(self, images):
        if len(images) > self.room:
            raise torch.OutOfMemoryError
        return super().forward(images)


@pytest.mark.parametrize(
    "recipe", [name for name, each in RECIPES.items() if not each.augmentation.multi_scale]
)
def test_each_recipe_learns(recipe):
    model = build_network("resnet50", 1, 3)
    train(model, tinted(96), replace(RECIPES[recipe], batch_size=8), epochs=3)
    assert evaluate(model, Batches(tinted(30, 1), CPU))[0].accuracy == 1


def test_an_image_counts_by_its_weight():
    twice = labelled(np.tile(tinted(24).pixels, (2, 1, 1, 1)), [0] * 24 + [1] * 24)
    for heavier, weights in enumerate(([1] * 24 + [0.2] * 24, [0.2] * 24 + [1] * 24)):
        model = Cramped(room=99)
        train(model, replace(twice, weights=np.array(weights)), replace(MODERN, batch_size=8), epochs=3)
        assert set(evaluate(model, Batches(twice, CPU))[0].predicted) == {heavier}


def test_the_papers_shallow_cnns_get_one_extra_batch_of_changed_images():
    model, seen = Cramped(room=99), []
    model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    train(model, images := tinted(48), RECIPES["shallow paper"])
    originals = normalise(to_unit_range(torch.from_numpy(images.pixels)))
    assert [sum(any(map(image.equal, originals)) for image in batch) for batch in seen] == [16, 16, 16, 0]


def test_the_seed_alone_decides_the_result():
    first, again, other = (
        train(build_network("resnet50", 1, 3), tinted(70), seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_running_out_of_memory_shrinks_the_batch_and_says_so(monkeypatch):
    use_precision(monkeypatch, torch.float32)
    roomy, cramped, notices = Cramped(32), Cramped(10), []
    recipe = replace(MODERN, optimiser="adam")
    train(roomy, tinted(64), recipe)
    train(cramped, tinted(64), recipe, at_once=ImagesAtOnce(32, notices.append))
    assert "shrank to 8 images" in notices[-1]
    torch.testing.assert_close(cramped.state_dict(), roomy.state_dict(), rtol=0, atol=1e-4)
    with pytest.raises(UserError, match="--image-size"):
        train(Cramped(1), tinted(64), at_once=ImagesAtOnce(32, notices.append))


def test_a_float16_step_that_overflows_spoils_no_weight(monkeypatch):
    use_precision(monkeypatch, torch.float16)
    model = Cramped(32)
    model[2].weight.register_hook(lambda gradient: gradient * torch.inf)
    train(model, tinted(8, size=8))
    assert all(weight.isfinite().all() for weight in model.parameters())


def test_no_step_reads_a_value_back_from_the_device(monkeypatch):
    trainer = Trainer(build_network("resnet50", 1, 3), Batches(tinted(70), CPU), MODERN, seed=0)
    for reader in ("item", "tolist", "numpy", "__bool__", "__float__"):
        monkeypatch.setattr(torch.Tensor, reader, lambda _: pytest.fail("the host would wait for the GPU"))
    assert [step.number for step in trainer.epoch(1, lambda *_: 0.001)] == [1, 2, 3]


@pytest.mark.parametrize(("balance", "low", "high"), [(False, 0.05, 0.05), (True, 0.4, 0.6)])
def test_balancing_draws_the_rare_class_as_often(balance, low, high):
    images = labelled(np.zeros((400, 8, 8, 3), np.uint8), (np.arange(400) < 20).astype(int))
    trainer = Trainer(Cramped(32), Batches(images, CPU), MODERN, 0, balance)
    assert low <= images.labels[np.concatenate(trainer._shuffle(np.random.default_rng(0)))].mean() <= high


@pytest.mark.parametrize("count", [1, 2, 3, 33])
def test_no_batch_is_too_small_for_batch_norm(count):
    assert np.isfinite(train(build_network("resnet50", 1, 3), tinted(count, size=4)))


def test_resident_and_streamed_batches_are_the_same(monkeypatch):
    images, wanted = tinted(300, size=4), [np.array([299, 0, 7]), np.array([256])]
    streamed = list(Batches(images, CPU).read(wanted))
    monkeypatch.setattr(batches, "spare_bytes", lambda _: 10**9)
    torch.testing.assert_close(list(Batches(images, CPU).read(wanted)), streamed)
    assert np.array_equal(streamed[0][0], images.pixels[[299, 0, 7]])
