"""ResNets and ResNeXt, cut after any block, with torchvision's names for their weights."""

from collections.abc import Iterator
from itertools import chain

from torch import Tensor, nn

from trainers.models.families import Residual
from trainers.models.network import Chain

EXPANSION = 4


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, groups=groups, bias=False)
    nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
    return layer


def shortcut(inputs: int, outputs: int, stride: int) -> nn.Module:
    if inputs == outputs:
        return nn.Identity()
    return nn.Sequential(convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = convolution(inputs, outputs, 3, stride)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = convolution(outputs, outputs, 3)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = shortcut(inputs, outputs, stride)
        self.relu = nn.ReLU(inplace=True)

    def forward(self, features: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(features)))))
        branch += self.downsample(features)
        return self.relu(branch)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int, stride: int, groups: int) -> None:
        super().__init__()
        self.conv1 = convolution(inputs, width, 1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = convolution(width, width, 3, stride, groups)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = convolution(width, outputs, 1)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.downsample = shortcut(inputs, outputs, stride)
        self.relu = nn.ReLU(inplace=True)

    def forward(self, features: Tensor) -> Tensor:
        branch = self.relu(self.bn1(self.conv1(features)))
        branch = self.relu(self.bn2(self.conv2(branch)))
        branch = self.bn3(self.conv3(branch))
        branch += self.downsample(features)
        return self.relu(branch)


class ResNet(Chain):
    def __init__(self, family: Residual, depth: int, classes: int) -> None:
        super().__init__()
        self.conv1 = convolution(3, 64, 7, stride=2)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU(inplace=True)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.widths = []
        channels = 64
        for stage, length in enumerate(family.stages):
            blocks = nn.Sequential()
            for position in range(min(length, depth - len(self.widths))):
                stride, outputs = 2 if stage and not position else 1, 64 * 2**stage
                if family.bottleneck:
                    outputs *= EXPANSION
                    width = family.bottleneck * 2**stage
                    blocks.append(Bottleneck(channels, width, outputs, stride, family.groups))
                else:
                    blocks.append(BasicBlock(channels, outputs, stride))
                channels = outputs
                self.widths.append(channels)
            if blocks:
                self.add_module(f"layer{stage + 1}", blocks)
        self.fc = nn.Linear(channels, classes)

    def stem(self, images_nchw: Tensor) -> Tensor:
        return self.maxpool(self.relu(self.bn1(self.conv1(images_nchw))))

    def blocks(self) -> Iterator[nn.Module]:
        return chain.from_iterable(stage for stage in self.children() if isinstance(stage, nn.Sequential))
