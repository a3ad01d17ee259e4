"""Networks without shortcuts, cut after any convolution: VGG and the shallow CNNs."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from torch import nn

from trainers.models.families import Plain
from trainers.models.network import Chain


@dataclass(frozen=True)
class Place:
    """One convolution's place in a plain network."""

    number: int
    inputs: int
    outputs: int
    after_pooling: bool


def scaled(channels: int, width: float) -> int:
    return max(4, round(channels * width))


def lay_out(family: Plain, width: float) -> list[Place]:
    places: list[Place] = []
    for length, channels in zip(family.stages, family.channels, strict=True):
        for position in range(length):
            inputs = places[-1].outputs if places else 3
            places.append(Place(len(places), inputs, scaled(channels, width), bool(places) and not position))
    return places


def unit(inputs: int, outputs: int, kernel: int, batch_norm: bool, pool: bool = False) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
    nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    nn.init.zeros_(convolution.get_parameter("bias"))
    return named(
        pool=nn.MaxPool2d(2) if pool else None,
        conv=convolution,
        norm=nn.BatchNorm2d(outputs) if batch_norm else None,
        relu=nn.ReLU(inplace=True),
    )


def units(places: Sequence[Place], batch_norm_from: int | None = None) -> nn.Sequential:
    """Each is named by its number in the whole network, also where `places` is only a part of it."""
    row = nn.Sequential()
    for place in places:
        batch_norm = batch_norm_from is not None and place.number >= batch_norm_from
        row.add_module(
            str(place.number), unit(place.inputs, place.outputs, 3, batch_norm, place.after_pooling)
        )
    return row


def named(**modules: nn.Module | None) -> nn.Sequential:
    return nn.Sequential(OrderedDict((name, each) for name, each in modules.items() if each is not None))


class PlainNetwork(Chain):
    def __init__(self, family: Plain, depth: int, classes: int, width: float) -> None:
        super().__init__()
        places = lay_out(family, width)[:depth]
        self.units = units(places, 0 if family.batch_norm else None)
        self.widths = [place.outputs for place in places]
        self.fc = nn.Linear(self.widths[-1], classes)

    def blocks(self) -> Iterator[nn.Module]:
        return iter(self.units)
