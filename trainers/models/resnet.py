"""ResNet-50 cut after any block, with torchvision's names for its weights."""

from collections.abc import Iterator
from itertools import chain

from torch import Tensor, nn

from trainers.models.network import Network

EXPANSION = 4


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
    return layer


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        outputs = width * EXPANSION
        self.conv1 = convolution(inputs, width, 1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = convolution(width, width, 3, stride)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = convolution(width, outputs, 1)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if inputs != outputs:
            self.downsample = nn.Sequential(convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))
        self.relu = nn.ReLU(inplace=True)

    def forward(self, features: Tensor) -> Tensor:
        branch = self.relu(self.bn1(self.conv1(features)))
        branch = self.relu(self.bn2(self.conv2(branch)))
        branch = self.bn3(self.conv3(branch))
        branch += self.downsample(features)
        return self.relu(branch)


class ResNet(Network):
    def __init__(self, depth: int, classes: int, stages: tuple[int, ...]) -> None:
        super().__init__()
        self.conv1 = convolution(3, 64, 7, stride=2)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU(inplace=True)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.widths = []
        channels = 64
        for stage, length in enumerate(stages):
            blocks = nn.Sequential()
            for position in range(min(length, depth - len(self.widths))):
                width = 64 * 2**stage
                blocks.append(Bottleneck(channels, width, stride=2 if stage and not position else 1))
                channels = width * EXPANSION
                self.widths.append(channels)
            if blocks:
                self.add_module(f"layer{stage + 1}", blocks)
        self.fc = nn.Linear(channels, classes)

    def stem(self, images_nchw: Tensor) -> Tensor:
        return self.maxpool(self.relu(self.bn1(self.conv1(images_nchw))))

    def blocks(self) -> Iterator[nn.Module]:
        return chain.from_iterable(stage for stage in self.children() if isinstance(stage, nn.Sequential))
