"""VGG-16 with its fully connected top: the one-path baseline of HGO-CNN."""

from collections.abc import Sequence

from torch import Tensor, nn

from trainers.models.families import VGG16, Shape
from trainers.models.network import Network
from trainers.models.plain import Place, lay_out, named, scaled, units

FULLY_CONNECTED = 4096
POOLINGS = 5
DROPOUT = 0.5


def fully_connected(places: Sequence[Place], shape: Shape) -> nn.Sequential:
    """Pooling and two hidden layers, after the convolutions at `places`. A cut makes up the poolings it lacks."""
    hidden, side = scaled(FULLY_CONNECTED, shape.width), shape.image_size // 2**POOLINGS

    def layer(inputs: int) -> nn.Sequential:
        linear = nn.Linear(inputs, hidden)
        nn.init.normal_(linear.weight, std=inputs**-0.5)
        return named(linear=linear, relu=nn.ReLU(inplace=True), dropout=nn.Dropout(DROPOUT))

    return named(
        pool=nn.MaxPool2d(2 ** (POOLINGS - sum(place.after_pooling for place in places))),
        flatten=nn.Flatten(),
        first=layer(places[-1].outputs * side**2),
        second=layer(hidden),
    )


class VggWithTop(Network):
    multi_scale = True

    def __init__(self, depth: int, classes: int, shape: Shape) -> None:
        super().__init__()
        places = lay_out(VGG16, shape.width)[:depth]
        self.units = units(places)
        self.top = fully_connected(places, shape)
        self.fc = nn.Linear(scaled(FULLY_CONNECTED, shape.width), classes)
        self._last_block = max((place.number for place in places if place.after_pooling), default=0)

    def forward(self, images_nchw: Tensor) -> Tensor:
        return self.fc(self.top(self.units(images_nchw)))

    def paths(self) -> list[nn.Module]:
        return [named(units=self.units)]

    def for_stage(self, stage: str, pretrained: bool) -> nn.Module:
        """Only the last block and the top are fine-tuned. Random weights are not worth freezing."""
        self.units[: self._last_block].requires_grad_(not pretrained)
        return self
