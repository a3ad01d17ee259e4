"""A network rewired for training on a few CPU cores, where batch norm and the ReLU would take 40% of the time."""

import operator
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, fx, nn

from trainers import norm_kernels as kernels
from trainers.rewiring import absorb, calls, sole_user

MOST_THREADS = 3
"""The kernels use one thread. With more than this, torch's own catch up."""


def for_training(model: nn.Module, device: torch.device) -> nn.Module:
    """The same layers and weights, in training mode."""
    has_norms = any(isinstance(layer, nn.BatchNorm2d) for layer in model.modules())
    if device.type != "cpu" or torch.get_num_threads() > MOST_THREADS or not has_norms:
        return model
    network = fx.symbolic_trace(model.train())
    sums = [node for node in network.graph.nodes if node.target is operator.add]
    relus = calls(network, nn.ReLU)
    for node in calls(network, nn.BatchNorm2d):
        # Of two batch norms that meet in a sum, the first takes it.
        if total := sole_user(node, sums):
            sums.remove(total)
            (shortcut,) = (each for each in total.all_input_nodes if each is not node)
            total.prepend(node)
            node.args = (*node.args, shortcut)
            absorb(node, total)
        if relu := sole_user(node, relus):
            absorb(node, relu)
        norm = cast(nn.BatchNorm2d, network.get_submodule(str(node.target)))
        network.set_submodule(str(node.target), FusedNorm(norm, relu is not None))
    network.recompile()
    return network


class FusedNorm(nn.Module):
    def __init__(self, norm: nn.BatchNorm2d, relu: bool) -> None:
        super().__init__()
        self.norm, self._floor = norm, np.float32(0 if relu else -np.inf)

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        if self.norm.training:
            return _Fused.apply(features, shortcut, self.norm.weight, self.norm.bias, self.norm, self._floor)
        normed = self.norm(features)
        return (normed if shortcut is None else normed + shortcut).clamp_min(float(self._floor))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any,
        features: Tensor,
        shortcut: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        norm: Any,
        floor: Any,
    ) -> Tensor:
        rows, result = _rows(features), torch.empty_like(features, memory_format=torch.channels_last)
        mean, variance = kernels.moments(rows)
        for running, value in (
            (norm.running_mean, mean),
            (norm.running_var, variance * len(rows) / (len(rows) - 1)),
        ):
            running.lerp_(torch.from_numpy(np.float32(value)), norm.momentum)
        norm.num_batches_tracked += 1
        scale = (variance + norm.eps) ** -0.5
        gain = scale * weight.detach().numpy()
        shift = bias.detach().numpy() - gain * mean
        added = None if shortcut is None else _rows(shortcut.to(features.dtype))
        kernels.forward(rows, np.float32(gain), np.float32(shift), added, floor, _rows(result))
        saved.save_for_backward(features, result)
        saved.numbers = mean, scale, gain, floor
        return result

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (features, result), (mean, scale, gain, floor) = saved.saved_tensors, saved.numbers
        rows, at_sum, at_features = _rows(features), torch.empty_like(result), torch.empty_like(result)
        total, products = kernels.through_relu(
            _rows(gradient), rows, _rows(result), np.float32(mean), floor, _rows(at_sum)
        )
        slope = -gain * scale**2 * products / len(rows)
        shift = -gain * total / len(rows) - slope * mean
        kernels.through_norm(_rows(at_sum), rows, *map(np.float32, (gain, slope, shift)), _rows(at_features))
        at_weight, at_bias = (torch.from_numpy(np.float32(each)) for each in (products * scale, total))
        return at_features, at_sum if saved.needs_input_grad[1] else None, at_weight, at_bias, None, None


def _rows(tensor_nchw: Tensor) -> np.ndarray:
    """Pixels × channels, in the same memory if it is channels-last."""
    rows = tensor_nchw.detach().permute(0, 2, 3, 1).contiguous().flatten(0, 2)
    return (rows.view(torch.uint16) if rows.dtype == torch.bfloat16 else rows).numpy()
