"""Gradients through convolutions and max pooling, where nearly all the time of a guided map goes."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from selector.graph import Node, operation

Rule = Callable[[Tensor], Tensor]
IMAGE_CHANNELS = 4


def channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def is_planar_convolution(node: Node) -> bool:
    return operation(node) == "Convolution" and node._saved_weight.ndim == 4 and not node._saved_transposed


def transposed_convolution(node: Node, gain: Tensor | None = None) -> Rule:
    """From the gradient at the output to that at the input. `gain` is a following batch norm's, by channel."""
    weight = node._saved_weight if gain is None else node._saved_weight * gain[:, None, None, None]
    source = node._saved_input
    stride, padding, dilation = (
        tuple(pair) * (2 // len(pair))
        for pair in (node._saved_stride, node._saved_padding, node._saved_dilation)
    )
    output_shape = list(node._input_metadata[0].shape)
    if node._saved_groups == 1 and dilation == (1, 1):
        margin = [size - 1 - pad for size, pad in zip(weight.shape[2:], padding, strict=True)]
        if stride == (1, 1) and min(margin) >= 0:
            return _convolution(weight.transpose(0, 1).flip(2, 3), margin, output_shape)
        if stride[0] == stride[1] and weight.shape[1] <= IMAGE_CHANNELS:
            return _sub_pixel(weight, stride[0], padding, source.shape, output_shape)
    source, weight = channels_last(source), channels_last(weight)
    return lambda gradient: torch.ops.aten.convolution_backward(
        gradient, source, weight, None, stride, padding, dilation, False, (0, 0), node._saved_groups,
        (True, False, False),
    )[0]  # fmt: skip


def _convolution(weight: Tensor, padding: list[int], input_shape: list[int]) -> Rule:
    weight = channels_last(weight)
    if not (weight.is_cpu and torch.backends.mkldnn.is_available()):
        return lambda tensor: functional.conv2d(tensor, weight, padding=padding)
    # oneDNN would otherwise rearrange the weights on every call, and torch would bypass it for 1×1 kernels.
    geometry = (padding, [1, 1], [1, 1], 1)
    packed = torch.ops.mkldnn._reorder_convolution_weight(weight, *geometry, input_shape)
    convolve = torch.ops.mkldnn._convolution_pointwise.default
    return lambda tensor: convolve(channels_last(tensor), packed, None, *geometry, "none", [], None)


def _sub_pixel(
    weight: Tensor, stride: int, padding: tuple[int, ...], shape: torch.Size, at: list[int]
) -> Rule:
    """A strided stem has only 3 channels to fill the vector lanes; with a channel per phase it has 12."""
    height, width = weight.shape[2:]
    weight = functional.pad(weight, (0, -width % stride, 0, -height % stride))
    by_phase = functional.pixel_unshuffle(weight, stride).transpose(0, 1).flip(2, 3)
    convolve = _convolution(by_phase, [size - 1 for size in by_phase.shape[2:]], at)

    def rule(gradient: Tensor) -> Tensor:
        padded = functional.pixel_shuffle(convolve(gradient), stride)
        top, left = padding
        bottom, right = shape[2] + top - padded.shape[2], shape[3] + left - padded.shape[3]
        return functional.pad(padded, (-left, right, -top, bottom))

    return rule


def transposed_max_pool(node: Node) -> Rule:
    """A scatter to the winning pixels, several times as fast on a CPU as torch's own backward."""
    images, channels, height, width = node._saved_self.shape
    winners_nhwc = node._saved_result1.permute(0, 2, 3, 1)
    targets = (winners_nhwc * channels + torch.arange(channels, device=winners_nhwc.device)).reshape(
        images, -1
    )

    def rule(gradient: Tensor) -> Tensor:
        result = gradient.new_zeros(images, height * width * channels)
        result.scatter_add_(1, targets, gradient.permute(0, 2, 3, 1).reshape(images, -1))
        return result.view(images, height, width, channels).permute(0, 3, 1, 2)

    return rule
