"""Multi-scale testing: the middle of the photo at each of HGO-CNN's scales, and the mean of their softmaxes."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainers.data.framing import CROP, SCALES, crop_size


def centre_crop(images_nchw: Tensor, scale: int) -> Tensor:
    """What the network sees of the photo when its shorter side is `scale` for a crop of 224."""
    side = int(images_nchw.shape[-1])
    window, size = round(side * CROP / scale), crop_size(side)
    start = (side - window) // 2
    middle = images_nchw[..., start : start + window, start : start + window]
    return middle if window == size else functional.interpolate(middle, size, mode="bilinear")


class AcrossScales(nn.Module):
    """Its logits are the logarithm of the mean softmax. In training, augmentation has already made the crop."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images_nchw: Tensor) -> Tensor:
        if self.training:
            return self.model(images_nchw)
        by_scale = [self.model(centre_crop(images_nchw, scale)).float().log_softmax(1) for scale in SCALES]
        return torch.stack(by_scale).logsumexp(0) - math.log(len(SCALES))


def on_framed_images(model: nn.Module, multi_scale: bool) -> nn.Module:
    """The model as it takes the squares that photos are decoded to."""
    return AcrossScales(model) if multi_scale else model
