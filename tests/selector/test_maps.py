import copy

import numpy as np
import pytest
import torch
import torchvision
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune
from torchvision.ops import SqueezeExcitation

from benchmarks.stock import stock_maps, to_picture, with_settled_norms
from selector import guided_maps
from trainers.models.families import build_network


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same_pictures(ours, theirs):
    """Rounding may tip a value over to the next grey level, and nothing more."""
    difference = np.abs(np.asarray(ours, int) - np.asarray(theirs, int))
    assert difference.max() <= 1
    assert difference.mean() < 0.01


def odd_geometry():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, (5, 3), stride=3, padding=(1, 2)), nn.ReLU()),
        *(nn.Conv2d(8, 8, 3, padding=2, dilation=2, groups=4), nn.BatchNorm2d(8), nn.ReLU()),
        *(nn.MaxPool2d(2, ceil_mode=True), nn.Conv2d(8, 8, 1, padding=1), nn.ReLU()),
        *(nn.ConvTranspose2d(8, 6, 2, stride=2), nn.BatchNorm2d(6), nn.ReLU(), nn.AvgPool2d(2)),
        *(nn.Conv2d(6, 6, 3, padding="same", padding_mode="reflect"), nn.GroupNorm(2, 6), nn.ReLU()),
        nn.Conv2d(6, 4, (1, 3), stride=(1, 2)),
    )


@pytest.mark.parametrize(
    ("make", "height", "width"),
    [
        (lambda: build_network("resnet50", 1, 5), 33, 47),
        (lambda: build_network("resnet50", 8, 5), 45, 38),
        (torchvision.models.resnet18, 64, 51),
        (torchvision.models.resnet50, 49, 49),
        (odd_geometry, 41, 37),
    ],
)
def test_maps_equal_captums(make, height, width):
    model = with_settled_norms(make(), torch.randn(8, 3, height, width))
    images = torch.randn(2, 3, height, width)
    maps = guided_maps(model, images)
    assert maps.pixels.shape == (2, len(maps.layers), 3, height, width)
    assert maps.pixels.dtype == torch.uint8
    assert_same_pictures(maps.pixels, stock_maps(model, images, maps.layers))


@pytest.mark.parametrize(("depth", "layers"), [(1, 6), (3, 14), (7, 31), (13, 56), (16, 69)])
def test_layers_are_counted_as_in_the_paper(depth, layers):
    names = guided_maps(build_network("resnet50", depth, 2), torch.randn(1, 3, 16, 16)).layers
    assert len(names) == layers
    assert names[:6] == [
        "conv1",
        *(f"layer1.0{part}" for part in (".conv1", ".conv2", ".downsample.0", ".conv3", "")),
    ]


class Block(nn.Module):
    def __init__(self, activation, shortcut_first=False):
        super().__init__()
        self.stem, self.first, self.second = (nn.Conv2d(n, 8, 3, padding=1) for n in (3, 8, 8))
        self.shortcut = nn.Conv2d(8, 8, 1)
        self.activation, self.shortcut_first = activation, shortcut_first

    def forward(self, images):
        features = self.activation(self.stem(images))
        shortcut = self.shortcut(features) if self.shortcut_first else None
        branch = self.second(self.activation(self.first(features)))
        return {
            "features": self.activation(
                branch + shortcut if self.shortcut_first else self.shortcut(features) + branch
            )
        }


@pytest.mark.parametrize("shortcut_first", [False, True])
@pytest.mark.parametrize(
    "relu",
    [nn.ReLU(inplace=True), functional.relu, torch.relu_, lambda x: x.clamp(min=0), nn.Threshold(0, 0)],
)
def test_every_way_of_writing_a_relu_gives_the_same_maps(relu, shortcut_first):
    plain, other, images = Block(nn.ReLU()), Block(relu, shortcut_first), torch.randn(2, 3, 15, 15)
    other.load_state_dict(plain.state_dict())
    maps = guided_maps(other, images)
    assert maps.layers == ["stem", "first", "shortcut", "second", "block"]
    assert_same_pictures(maps.pixels, guided_maps(plain, images).pixels)


def test_another_activation_passes_only_positive_gradient():
    first, second, images = (
        nn.Conv2d(3, 6, 3),
        nn.Conv2d(6, 4, 3),
        torch.randn(1, 3, 12, 12, requires_grad=True),
    )
    before = first(images)
    after = functional.silu(before)
    (entering,) = torch.autograd.grad(second(after).sum(), after)
    (leaving,) = torch.autograd.grad(after, before, entering.relu())
    (expected,) = torch.autograd.grad(before, images, leaving.relu())
    maps = guided_maps(nn.Sequential(first, nn.SiLU(), second), images)
    assert_same_pictures(maps.pixels[0, 1], to_picture(expected[0].numpy()))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Sequential(nn.Conv2d(3, 4, 3), nn.Softshrink(), nn.Conv2d(4, 4, 3), nn.ReLU()), "Softshrink"),
        (nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv2d(4, 4, 3)), "plain gradients"),
        (nn.Sequential(nn.Flatten(), nn.Linear(432, 2), nn.ReLU()), "No convolution"),
    ],
)
def test_what_cannot_be_guided_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        guided_maps(model, torch.randn(1, 3, 12, 12))


@pytest.mark.parametrize("channels", [3, 5])
def test_the_callers_model_is_left_as_it_was_even_after_an_error(channels):
    model = build_network("resnet50", 2, 3).train()
    model.bn1.eval()
    before, images = copy.deepcopy(model), torch.randn(2, channels, 32, 32)
    if channels == 3:
        guided_maps(model, images)
    else:
        with pytest.raises(RuntimeError):
            guided_maps(model, images)
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert [each.training for each in model.modules()] == [each.training for each in before.modules()]
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())
    assert not any(each._forward_hooks or each._backward_hooks for each in model.modules())
    assert not images.requires_grad


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_callers_mode_does_not_matter(mode):
    model, images = Block(nn.ReLU()), torch.randn(1, 3, 15, 15)
    with mode():
        maps = guided_maps(model, images.clone())
    assert maps.pixels.equal(guided_maps(model, images).pixels)


def test_a_dead_layer_is_plain_grey():
    model = Block(nn.ReLU())
    nn.init.constant_(model.stem.bias, -100)
    assert guided_maps(model, torch.randn(1, 3, 15, 15)).pixels[0, 1:].unique().tolist() == [127]


def test_gradients_that_would_overflow_still_give_the_right_map():
    def chain(gain):
        layers = [nn.Conv2d(3, 3, 3, padding=1, bias=False) for _ in range(6)]
        for layer in layers:
            nn.init.constant_(layer.weight, gain)
        return nn.Sequential(*(module for layer in layers for module in (layer, nn.ReLU())))

    images = torch.randn(1, 3, 15, 15) * 1e-30
    assert_same_pictures(guided_maps(chain(2.0**24), images).pixels, guided_maps(chain(1.0), images).pixels)


def test_a_diverged_model_is_an_error_and_not_a_grey_picture():
    model = Block(nn.ReLU())
    nn.init.constant_(model.first.weight, float("nan"))
    with pytest.raises(FloatingPointError, match="first"):
        guided_maps(model, torch.randn(1, 3, 15, 15))


class Preprocessing(nn.Module):
    def forward(self, images):
        images = images.clamp(-9, 9)
        images[:, 0] -= 0.5
        return images


def pruned():
    return prune.l1_unstructured(nn.Conv2d(3, 4, 3), "weight", 0.5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: [Preprocessing(), nn.Conv2d(3, 4, 3), nn.ReLU()],
        lambda: [nn.Conv2d(3, 4, 3), nn.ReLU(), nn.LocalResponseNorm(2), SqueezeExcitation(4, 2)],
        lambda: [nn.Conv2d(3, 4, 3), nn.InstanceNorm2d(4), nn.ReLU(inplace=True)],
        lambda: [pruned(), nn.ReLU()],
    ],
)
def test_clamps_gates_norms_and_pruning_are_not_guided_or_refused(make):
    model, images = nn.Sequential(*make(), nn.Conv2d(4, 4, 3)).eval(), torch.randn(2, 3, 15, 15)
    maps = guided_maps(model, images)
    for module in model.modules():
        module.inplace = False
    assert_same_pictures(maps.pixels[:, -1:], stock_maps(model, images, maps.layers[-1:]))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_model_gives_the_same_maps():
    model, images = Block(nn.ReLU()), torch.randn(1, 3, 15, 15)
    scripted = torch.jit.trace(model, images, strict=False)
    assert_same_pictures(guided_maps(scripted, images).pixels, guided_maps(model, images).pixels)
