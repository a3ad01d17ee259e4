import numpy as np
import pytest
import torch
from PIL import Image

from tests.benches import labelled
from trainers.background import Segmented, green_mask

SOIL, LEAF, PALE_LEAF, RUST = (120, 90, 60), (60, 140, 50), (150, 170, 148), (150, 80, 30)


def photo(side, *patches, ground=SOIL):
    """Each patch is a colour and its top, bottom, left and right, in 64ths."""
    pixels = np.full((64, 64, 3), ground, np.uint8)
    for colour, top, bottom, left, right in patches:
        pixels[top:bottom, left:right] = colour
    return np.kron(pixels, np.ones((side // 64, side // 64, 1), np.uint8))


@pytest.mark.parametrize("side", [64, 256])
@pytest.mark.parametrize("leaf", [LEAF, PALE_LEAF])
def test_the_mask_keeps_leaves_and_blades_fills_spots_and_drops_specks_at_any_size(side, leaf):
    plant = [(leaf, 8, 40, 8, 40), (leaf, 50, 51, 4, 60)]
    spot, lesion, speck = (RUST, 12, 15, 12, 15), (RUST, 22, 34, 22, 34), (leaf, 2, 3, 60, 61)
    expected = (photo(side, *plant, lesion) == leaf).all(-1)
    assert (green_mask(photo(side, *plant, spot, lesion, speck)) == expected).all()


def test_a_model_that_reads_the_corner_is_found_out():
    class Corner(torch.nn.Module):
        def forward(self, images):
            return images[:, [0, 2], 0, 0]

    grounds = [(200, 40, 40), (40, 40, 200)] * 4
    pixels = np.stack([photo(64, (LEAF, 16, 48, 16, 48), ground=each) for each in grounds])
    found = Segmented.of(labelled(pixels, [0, 1] * 4)).reliance(Corner(), 3, torch.device("cpu"))
    assert (found.whole, found.green_only, found.without_plant) == (1, 0.5, 1)


@pytest.mark.parametrize("name", ["plantvillage", "seedlings"])
def test_real_photos_have_much_the_same_mask_small_and_large(real_data, name):
    def mask(file, side):
        return green_mask(np.asarray(Image.open(file).convert("RGB").resize((side, side), Image.BILINEAR)))

    files = [min(folder.iterdir()) for folder in (real_data / name).iterdir() if folder.is_dir()]
    small = np.stack([mask(file, 64) for file in files])
    large = np.stack([mask(file, 192)[1::3, 1::3] for file in files])
    assert 0.05 < small.mean() < 0.6
    assert (small & large).sum() / (small | large).sum() > 0.9
