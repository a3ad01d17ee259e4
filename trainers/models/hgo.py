"""HGO-CNN (Lee, Chang and Chan, 2017): an organ branch and a generic branch, fused to name the species."""

import re

import torch
from torch import Tensor, nn

from trainers.models.families import SHARED_CONVOLUTIONS, VGG16, Shape
from trainers.models.network import Network
from trainers.models.plain import lay_out, named, scaled, unit, units
from trainers.models.vgg_top import FULLY_CONNECTED, fully_connected
from trainers.optimisers import Eager
from trainers.stages import GENERIC, ORGAN


class Hgo(Network):
    """`depth` is the number of convolutions in each branch."""

    multi_scale = True

    def __init__(self, depth: int, classes: int, shape: Shape) -> None:
        super().__init__()
        places = lay_out(VGG16, shape.width)[: SHARED_CONVOLUTIONS + depth]
        last, channels = places[-1].number, places[-1].outputs
        self.concatenates = shape.fusion == "concat"
        self.shared = units(places[:SHARED_CONVOLUTIONS])
        self.organ = units(places[SHARED_CONVOLUTIONS:], batch_norm_from=last)
        self.generic = units(places[SHARED_CONVOLUTIONS:], batch_norm_from=last)
        self.species = Eager(
            unit(channels * (1 + self.concatenates), channels, 1, batch_norm=True),
            unit(channels, channels, 1, batch_norm=True),
        )
        self.top = fully_connected(places, shape)
        self.fc = nn.Linear(scaled(FULLY_CONNECTED, shape.width), classes)
        self.organ_head = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, shape.organs)
        )

    def forward(self, images_nchw: Tensor) -> Tensor:
        shared = self.shared(images_nchw)
        return self.fc(self.top(self.species(self.fuse(self.organ(shared), self.generic(shared)))))

    def fuse(self, organ_nchw: Tensor, generic_nchw: Tensor) -> Tensor:
        return (
            torch.cat([organ_nchw, generic_nchw], dim=1) if self.concatenates else organ_nchw + generic_nchw
        )

    def paths(self) -> list[nn.Module]:
        return [named(shared=self.shared, organ=self.organ), named(shared=self.shared, generic=self.generic)]

    def for_stage(self, stage: str, pretrained: bool) -> nn.Module:
        # The frozen layers all lie next to the image, so autograd records nothing of them.
        for part in (self.shared, self.organ, self.organ_head):
            part.requires_grad_(stage == ORGAN)
        if stage == ORGAN:
            return nn.Sequential(self.shared, self.organ, self.organ_head)
        if stage == GENERIC:
            return nn.Sequential(self.shared, self.generic, self.top, self.fc)
        return self

    def pretrained_name(self, name: str) -> str | None:
        if name.startswith(("species.", "organ_head.", "fc.")) or ".norm." in name:
            return None
        return re.sub(r"^(shared|organ|generic)\.", "units.", name)
