"""Augmentation of whole batches, on the training device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from trainers.data.framing import CROP, SCALES, crop_size
from trainers.recipes import Augmentation

DRAWS_PER_IMAGE = 10


def to_unit_range(pixels_nhwc: Tensor) -> Tensor:
    return pixels_nhwc.permute(0, 3, 1, 2) / 255


def augment(images_nchw: Tensor, draws: Tensor, how: Augmentation) -> Tensor:
    """Each image is changed by its own row of `draws`, which are uniform in −1 … 1."""
    return _relight(_warp(images_nchw, draws[:, :7], how), draws[:, 7:], how)


def _warp(images_nchw: Tensor, draws: Tensor, how: Augmentation) -> Tensor:
    mirror, quarter, turn, zoom, shear, shift_x, shift_y = draws.unbind(1)
    angle = turn * math.radians(how.rotation_degrees)
    if how.quarter_turns:
        angle = angle + (quarter * 2).floor() * (math.pi / 2)
    slant = shear * math.radians(how.shear_degrees)
    scale_y = 1 + zoom * how.zoom
    shape, reach = list(images_nchw.shape), 2 * how.shift + torch.zeros_like(zoom)
    if how.multi_scale:
        choice = ((zoom + 1) * len(SCALES) / 2).floor().clamp(max=len(SCALES) - 1)
        scale_y = sum(((choice == number) * CROP / scale for number, scale in enumerate(SCALES)), 0 * zoom)
        shape[2:], reach = [crop_size(shape[3])] * 2, 1 - scale_y
    scale_x = scale_y.copysign(mirror)
    rows = (
        (scale_x * angle.cos(), -scale_y * (angle + slant).sin(), shift_x * reach),
        (scale_x * angle.sin(), scale_y * (angle + slant).cos(), shift_y * reach),
    )
    matrices = torch.stack([torch.stack(row, dim=1) for row in rows], dim=1)
    grid = functional.affine_grid(matrices, shape, align_corners=False)
    return functional.grid_sample(images_nchw, grid, how.resampling, "reflection", align_corners=False)


def _relight(images_nchw: Tensor, draws: Tensor, how: Augmentation) -> Tensor:
    if not how.colour:
        return images_nchw
    brightness, contrast, saturation = (1 + draws * how.colour)[..., None, None, None].unbind(1)
    grey = images_nchw.mean(1, keepdim=True)
    images_nchw = grey.lerp(images_nchw, saturation)
    images_nchw = grey.mean((2, 3), keepdim=True).lerp(images_nchw, contrast)
    return (images_nchw * brightness).clamp(0, 1)
