"""A forward pass as autograd recorded it.

Reading that record, and not the modules, makes in-place, reused and functional ReLUs all look alike.
"""

import re
from typing import Any

from torch import Tensor

Node = Any
"""An autograd node. Torch makes their classes at run time."""

ACTIVATIONS = frozenset(
    {"Relu", "Threshold", "Clamp", "ClampMin", "Hardtanh", "LeakyRelu", "PreluKernel", "RreluWithNoise"}
    | {"Elu", "Celu", "Gelu", "Silu", "Mish", "Softplus", "Hardswish", "Sigmoid", "Hardsigmoid", "Tanh"}
)


def operation(node: Node) -> str:
    """`ReluBackward0` is `Relu`."""
    return re.sub(r"Backward\d*$", "", type(node).__name__)


def inputs(node: Node) -> list[Node]:
    """The nodes that feed this one and depend on the image."""
    return [source for source, _ in node.next_functions if source is not None]


def history(outputs: list[Tensor]) -> list[Node]:
    """Every operation between the image and the outputs, in the order in which it ran."""
    found: set[Node] = set()
    waiting = [output.grad_fn for output in outputs if output.grad_fn is not None]
    while waiting:
        node = waiting.pop()
        if node not in found and inputs(node):
            found.add(node)
            waiting += inputs(node)
    return sorted(found, key=lambda node: node._sequence_nr())
