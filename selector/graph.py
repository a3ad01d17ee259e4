"""A forward pass as autograd recorded it.

Reading that record, and not the modules, makes in-place, reused and functional ReLUs all look alike.
"""

import re
from typing import Any

from torch import Tensor

Node = Any
"""An autograd node. Torch makes their classes at run time."""

ACTIVATIONS = frozenset(
    {"Relu", "Threshold", "LeakyRelu", "PreluKernel", "RreluWithNoise"}
    | {"Elu", "Celu", "Gelu", "Silu", "Mish", "Softplus", "Hardswish"}
)
CLAMPS = {"Clamp": "_saved_min", "ClampMin": "_saved_min", "Hardtanh": "_saved_min_val"}
"""Where each keeps its lower bound. With a bound of 0 it is a ReLU or a ReLU6."""


def operation(node: Node) -> str:
    """`ReluBackward0` is `Relu`."""
    return re.sub(r"Backward\d*$", "", type(node).__name__)


def is_activation(node: Node) -> bool:
    name = operation(node)
    if name in CLAMPS:
        low = getattr(node, CLAMPS[name])
        return not isinstance(low, Tensor) and low == 0
    return name in ACTIVATIONS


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
