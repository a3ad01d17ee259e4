"""Against the outputs that the method's authors published."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from selector import cut_curve, guided_maps, ssim_matrix
from trainers.models.families import build_network


def published_maps(folder):
    pictures = [np.asarray(Image.open(path).convert("RGB")) for path in sorted(folder.glob("layer*.png"))]
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)[None]


def test_the_published_curve_follows_from_the_published_maps(real_data):
    folder = real_data / "published-reference" / "image0"
    # The authors used twice the range, and averaged in an alpha channel whose SSIM is 1.
    curve = cut_curve(ssim_matrix(published_maps(folder), data_range=510))[0]
    np.testing.assert_allclose(0.75 * curve + 0.25, np.loadtxt(folder / "cut_curve.csv"), rtol=0, atol=1e-5)


@pytest.mark.parametrize("image", ["image0", "image1"])
def test_the_published_weights_give_the_curve_of_the_published_maps(real_data, image):
    reference = real_data / "published-reference"
    model = build_network("resnet50", 3, 7)
    model.load_state_dict(load_file(reference / "weights.safetensors"))
    photo = np.asarray(Image.open(reference / image / "photo.jpg").resize((224, 224), Image.NEAREST))
    bgr = torch.tensor(photo[..., ::-1] - (103.939, 116.779, 123.68)).float().permute(2, 0, 1)[None]
    ours, theirs = (
        cut_curve(ssim_matrix(maps))
        for maps in (guided_maps(model, bgr).pixels, published_maps(reference / image))
    )
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=0.002)
