import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from tests.trainers.data.photos import encoded
from trainers.data.augment import DRAWS_PER_IMAGE, augment
from trainers.data.decoding import decode_image
from trainers.data.framing import SCALES, Framing, crop_size
from trainers.recipes import RECIPES
from trainers.scales import AcrossScales, centre_crop


def ramp(side):
    """Each pixel holds its own position, from 0 to 1, across and down."""
    across = ((torch.arange(side) + 0.5) / side).expand(side, side)
    return torch.stack([across, across.T, across])[None]


def spans(crops):
    """The share of the photo's side that each crop covers."""
    return (crops[:, 1, -1, 0] - crops[:, 1, 0, 0]) * crops.shape[-1] / (crops.shape[-1] - 1)


def test_the_scales_keep_their_proportions_at_every_size():
    assert Framing.for_network(224, True) == Framing(512, "crop")
    assert all(crop_size(Framing.for_network(size, True).side) == size for size in range(32, 1025))


def test_a_photo_keeps_its_aspect():
    pixels = np.zeros((100, 300, 3), np.uint8)
    pixels[25:75, 125:175] = 255
    square = decode_image(encoded(Image.fromarray(pixels)), 40, "crop")[..., 0] > 127
    assert square.any(0).sum() == square.any(1).sum() == 20


@pytest.mark.parametrize("side", [146, 512])
def test_training_crops_have_the_three_scales_and_stay_inside_the_photo(side):
    draws = torch.rand(60, DRAWS_PER_IMAGE, generator=torch.Generator().manual_seed(0)) * 2 - 1
    crops = augment(ramp(side).expand(60, -1, -1, -1), draws, RECIPES["hgo paper"].augmentation)
    assert crops.shape[-2:] == (crop_size(side),) * 2
    assert set((224 / spans(crops)).round().tolist()) == set(SCALES)
    assert (crops[:, 1].diff(dim=1) > 0).all(), "a crop ran over the edge, and was reflected"
    assert crops.min() < 0.03 < 0.97 < crops.max()
    assert 20 < (crops[:, 0, 0, 0] > crops[:, 0, 0, -1]).sum() < 40


def test_testing_averages_the_softmax_of_the_three_middles():
    torch.manual_seed(0)
    network, photo = nn.Sequential(nn.Flatten(), nn.Linear(3 * 224 * 224, 4)), ramp(512)
    crops = torch.cat([centre_crop(photo, scale) for scale in SCALES])
    assert (224 / spans(crops)).tolist() == pytest.approx(SCALES, abs=1)
    assert crops.mean((1, 2, 3)).tolist() == pytest.approx([0.5] * 3, abs=0.002)
    torch.testing.assert_close(
        AcrossScales(network).eval()(photo).exp()[0], network(crops).softmax(1).mean(0)
    )
