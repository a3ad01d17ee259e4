"""Guided backpropagation over one recorded forward pass, from any layer to the image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from selector.graph import CLAMPS, Node, inputs, is_activation, operation
from selector.transposed import (
    channels_last,
    is_planar_convolution,
    transposed_convolution,
    transposed_max_pool,
)

BATCH_NORMS = frozenset({"NativeBatchNorm", "CudnnBatchNorm", "NativeBatchNormLegitNoTraining"})
# What is neither an activation nor listed here is refused: it might be an activation that we cannot guide.
UNGUIDED = BATCH_NORMS | frozenset(CLAMPS) | frozenset(
    {"Sigmoid", "Hardsigmoid", "Tanh", "ClampMax", "Pow", "AvgPool3D", "CopyBackwards"}
    | {"NativeGroupNorm", "NativeLayerNorm", "Softmax", "Add", "Sub", "Rsub", "Neg", "Mul", "Div", "Sqrt", "Rsqrt"}
    | {"Addmm", "Mm", "Bmm", "Mean", "Sum", "Var", "Std", "Max", "Amax", "LinalgVectorNorm"}
    | {"Convolution", "AdaptiveMaxPool2D", "AvgPool2D", "AdaptiveAvgPool2D"}
    | {"UpsampleNearest2D", "UpsampleBilinear2D", "UpsampleBicubic2D", "PixelShuffle", "PixelUnshuffle"}
    | {"ConstantPadNd", "ReflectionPad2D", "ReplicationPad2D", "Cat", "Stack", "Slice", "Select", "Index"}
    | {"View", "UnsafeView", "ReshapeAlias", "AsStrided", "Permute", "Transpose", "T", "Flip", "Roll"}
    | {"Squeeze", "Unsqueeze", "Expand", "Repeat", "Clone", "Alias", "ToCopy", "Split", "SplitWithSizes", "Unbind"}
)  # fmt: skip

Port = tuple[Node, int]
"""One output of a node."""


@dataclass(frozen=True)
class Step:
    """Takes the gradients at a node's outputs to those at `targets`."""

    rule: Callable[..., Tensor | Sequence[Tensor | None]]
    targets: Sequence[Port]


class GuidedBackward:
    """Each operation's rule is prepared once and then serves every layer above it."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._steps: dict[Node, Step] = {}

    def image_gradient(self, layer: Node, seed: float) -> Tensor:
        """The guided gradient of `seed` times the sum of the layer's output."""
        output = layer._input_metadata[0]
        start = torch.empty(output.shape, dtype=output.dtype, device=output.device)
        arrived: dict[Node, dict[int, Tensor]] = {layer: {0: channels_last(start).fill_(seed)}}
        for node in self._nodes[self._nodes.index(layer) :: -1]:
            if node not in arrived:
                continue
            if node not in self._steps:
                self._steps[node] = _prepare(node)
            step, at_outputs = self._steps[node], arrived.pop(node)
            result = step.rule(*(at_outputs.get(port) for port in range(len(node._input_metadata))))
            gradients = [result] if isinstance(result, Tensor) else result
            for (target, port), gradient in zip(step.targets, gradients, strict=False):
                if target is not None and gradient is not None:
                    # Autograd leaves it to its engine to undo broadcasting.
                    gradient = gradient.sum_to_size(target._input_metadata[port].shape)
                    waiting = arrived.setdefault(target, {})
                    waiting[port] = waiting[port] + gradient if port in waiting else gradient
        (at_image,) = arrived.values()
        return at_image[0]


def _prepare(node: Node) -> Step:
    name, source = operation(node), inputs(node)[0]
    if is_planar_convolution(node):
        return Step(transposed_convolution(node), node.next_functions)
    if name in BATCH_NORMS and is_planar_convolution(source) and not _uses_batch_statistics(node):
        return Step(transposed_convolution(source, _batch_norm_gain(node)), source.next_functions)
    if name == "MaxPool2DWithIndices":
        return Step(transposed_max_pool(node), node.next_functions)
    if name == "Relu":
        return Step(_guided_relu(node._saved_result), node.next_functions)
    if is_activation(node):
        return Step(_guided_activation(node), node.next_functions)
    # An in-place change to part of a tensor is as good as the operation that it wraps.
    wrapped = node._wrapped_node if name == "CopySlices" else node
    if (name := operation(wrapped)) in UNGUIDED and not is_activation(wrapped):
        return Step(node, node.next_functions)
    raise ValueError(f"Guided backpropagation has no rule for {name}, which this model uses before a layer.")


def _uses_batch_statistics(node: Node) -> bool:
    return getattr(node, "_saved_training", False)


def _batch_norm_gain(node: Node) -> Tensor:
    epsilon = node._saved_epsilon if operation(node) == "CudnnBatchNorm" else node._saved_eps
    gain = (node._saved_running_var + epsilon).rsqrt()
    return gain if node._saved_weight is None else gain * node._saved_weight


def _guided_relu(activation: Tensor) -> Callable[[Tensor], Tensor]:
    # Clamping between 0 and (0 or infinity) applies both conditions in one pass over the gradient.
    ceiling = channels_last(activation.sign().mul_(torch.finfo(activation.dtype).max))
    floor = ceiling.new_zeros(())
    return lambda gradient: gradient.clamp(floor, ceiling)


def _guided_activation(node: Node) -> Callable[[Tensor], Tensor]:
    """Only positive gradient enters, and only positive gradient leaves. For a ReLU this is the paper's rule."""

    def rule(gradient: Tensor) -> Tensor:
        result = node(functional.relu(gradient))
        return functional.relu(result if isinstance(result, Tensor) else result[0])

    return rule
