"""A classifier rebuilt for answering fast, still in 32 bits.

On a CPU, much of a plain network's time goes to passes over memory and not to arithmetic. Here a convolution,
its batch norm, the shortcut's sum and the ReLU are one pass, over weights that are packed once.
"""

import operator
from copy import deepcopy
from typing import cast

import torch
from torch import Tensor, fx, nn
from torch.nn.utils import fuse_conv_bn_eval

from trainers.classifier import Classifier
from trainers.scales import on_framed_images


def for_inference(classifier: Classifier, device: torch.device) -> Classifier:
    """A copy that only answers: it cannot be trained or saved."""
    fast = deepcopy(classifier).requires_grad_(False).to(device)
    network = fx.symbolic_trace(fast.network)
    _fold_batch_norms(network)
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        _fuse_for_cpu(network)
    network.delete_all_unused_submodules()
    network.recompile()
    fast.model = on_framed_images(network, fast.network.multi_scale)
    return fast.eval()


class FusedConvolution(nn.Module):
    def __init__(self, layer: nn.Conv2d, relu: bool) -> None:
        super().__init__()
        self._weight = layer.weight.detach().contiguous(memory_format=torch.channels_last)
        self._bias, self._relu = layer.bias, relu
        self._geometry = (layer.padding, layer.stride, layer.dilation, layer.groups)

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        onednn = torch.ops.mkldnn
        if not (weight := self._weight).is_mkldnn:  # The best packing depends on the input's shape.
            weight = self._weight = onednn._reorder_convolution_weight(
                weight, *self._geometry, features.shape
            )
        convolve, layer = onednn._convolution_pointwise, (weight, self._bias, *self._geometry)
        if shortcut is None:
            return convolve.default(features, *layer, "relu" if self._relu else "none", [], None)
        return convolve.binary(
            features, shortcut, *layer, "add", 1.0, "relu" if self._relu else None, [], None
        )


def _fold_batch_norms(network: fx.GraphModule) -> None:
    for node in _calls(network, nn.Conv2d):
        if norm := _sole_user(node, _calls(network, nn.BatchNorm2d)):
            folded = fuse_conv_bn_eval(*(network.get_submodule(each.target) for each in (node, norm)))  # type: ignore[arg-type, type-var]
            network.set_submodule(str(node.target), folded)
            _absorb(node, norm)


def _fuse_for_cpu(network: fx.GraphModule) -> None:
    sums = [node for node in network.graph.nodes if node.target is operator.add]
    relus = _calls(network, nn.ReLU)
    # Backwards, so that of two convolutions that meet in a sum, the later one takes it.
    for node in reversed(_calls(network, nn.Conv2d)):
        if total := _sole_user(node, sums):
            (shortcut,) = (each for each in total.all_input_nodes if each is not node)
            total.prepend(node)
            node.args = (*node.args, shortcut)
            _absorb(node, total)
        if relu := _sole_user(node, relus):
            _absorb(node, relu)
        layer = cast(nn.Conv2d, network.get_submodule(str(node.target)))
        network.set_submodule(str(node.target), FusedConvolution(layer, relu is not None))


def _calls(network: fx.GraphModule, kind: type[nn.Module]) -> list[fx.Node]:
    names = {name for name, layer in network.named_modules() if isinstance(layer, kind)}
    return [node for node in network.graph.find_nodes(op="call_module") if node.target in names]


def _sole_user(node: fx.Node, among: list[fx.Node]) -> fx.Node | None:
    user, *others = node.users
    return user if user in among and not others else None


def _absorb(node: fx.Node, user: fx.Node) -> None:
    user.replace_all_uses_with(node)
    node.graph.erase_node(user)
