"""What counts as a layer: each convolution's output and each residual block's output."""

from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from torch import nn

from selector.graph import Node, inputs, is_activation, operation


@dataclass(frozen=True)
class Layer:
    name: str
    node: Node


def find_layers(model: nn.Module, nodes: list[Node]) -> list[Layer]:
    """The layers in the paper's order, in which a block's shortcut stands just before its last convolution."""
    weight_names = {weight.data_ptr(): name for name, weight in model.named_parameters()}
    names: dict[Node, str] = {}
    order: list[Node] = []
    convolutions_behind: dict[Node, set[Node]] = {}
    for node in nodes:
        behind = convolutions_behind[node] = set()
        behind.update(*(convolutions_behind.get(source, ()) for source in inputs(node)))
        if operation(node) == "Convolution":
            behind.add(node)
            names[node] = weight_names.get(node._saved_weight.data_ptr(), "conv").removesuffix(".weight")
            order.append(node)
        elif is_activation(node) and _is_sum_of_two_paths(inputs(node)[0]):
            first, second = (convolutions_behind.get(path, set()) for path in inputs(inputs(node)[0]))
            paths = [[layer for layer in order if layer in own] for own in (first - second, second - first)]
            main, shortcut = sorted(paths, key=len, reverse=True)
            if main:
                order = [layer for layer in order if layer not in shortcut]
                last = order.index(main[-1])
                order[last:last] = shortcut
                names[node] = _common_module([names[layer] for layer in main + shortcut]) or "block"
                order.append(node)
    return [Layer(name, node) for name, node in zip(_numbered([names[n] for n in order]), order, strict=True)]


def _is_sum_of_two_paths(node: Node) -> bool:
    return operation(node) == "Add" and len(inputs(node)) == 2


def _common_module(names: list[str]) -> str:
    levels = zip(*(name.split(".")[:-1] for name in names), strict=False)
    return ".".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _numbered(names: list[str]) -> list[str]:
    """A module that runs twice gives `conv` and `conv#2`."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return unique
