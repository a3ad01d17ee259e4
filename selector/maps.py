"""Guided maps: for every layer, a picture of what in the image excites it."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from selector.backward import GuidedBackward
from selector.graph import history, is_activation
from selector.layers import Layer, find_layers
from trainers.devices import CPU, full_precision

# Pixels mapped in one pass: on a CPU few enough that the gradients stay in cache, on a GPU enough to fill it.
PIXELS_AT_ONCE = {"cpu": 2 * 224**2, "cuda": 16 * 224**2}
# Guided gradients only add up, and can overflow in very deep networks. They scale with the seed.
SEEDS = (1.0, 2.0**-100)


@dataclass(frozen=True)
class GuidedMaps:
    layers: list[str]
    pixels: Tensor
    """uint8, N×L×3×H×W, on the model's device."""


def guided_maps(model: nn.Module, images: Tensor) -> GuidedMaps:
    """Each layer's guided map, for each of the N×3×H×W images that the model takes. The model is not touched."""
    batches = list(guided_maps_in_batches(model, images))
    return GuidedMaps(batches[0].layers, torch.cat([batch.pixels for batch in batches]))


def guided_maps_in_batches(model: nn.Module, images: Tensor) -> Iterator[GuidedMaps]:
    """The same maps a few images at a time, so that memory does not grow with their number."""
    if images.ndim != 4 or not len(images) or not images.is_floating_point():
        raise ValueError(f"images must be a float tensor, N×3×H×W; got {images.dtype} {tuple(images.shape)}.")
    device = next(model.parameters(), images).device
    device = device if device.type in PIXELS_AT_ONCE else CPU
    with torch.inference_mode(False):
        frozen = _frozen_copy(model, device)
    for batch in images.split(max(1, PIXELS_AT_ONCE[device.type] // (images.shape[2] * images.shape[3]))):
        with torch.inference_mode(False), full_precision(device):
            maps = _map_batch(frozen, batch.detach().to(device, torch.float32, copy=True))
        yield maps


def _frozen_copy(model: nn.Module, device: torch.device) -> nn.Module:
    # Pruning and saved activations leave computed tensors on modules, which cannot be copied as they are.
    attributes = tree_leaves([list(vars(module).values()) for module in model.modules()])
    computed = {
        id(each): each.detach() for each in attributes if isinstance(each, Tensor) and not each.is_leaf
    }
    frozen = copy.deepcopy(model, computed).to(device, torch.float32).eval()
    for weight in frozen.parameters():
        weight.detach_()
    for module in frozen.modules():
        # In place on a view, as after an instance norm, an activation would be hidden inside another node.
        if vars(module).get("inplace"):
            vars(module)["inplace"] = False
    return frozen


def _map_batch(model: nn.Module, images_nchw: Tensor) -> GuidedMaps:
    with torch.enable_grad():
        output = model(images_nchw.requires_grad_().clone())
    outputs = tree_leaves(vars(output) if is_dataclass(output) else output)
    nodes = history([output for output in outputs if isinstance(output, Tensor)])
    layers = find_layers(model, nodes)
    if not layers:
        raise ValueError("No convolution lies between this model's input and a differentiable output.")
    if not any(map(is_activation, nodes)):
        raise ValueError("This model has no known activation, so its maps would be plain gradients.")
    backward = GuidedBackward(nodes)
    with torch.no_grad():
        pictures = [_picture(backward, layer) for layer in layers]
    return GuidedMaps([layer.name for layer in layers], torch.stack(pictures, dim=1))


def _picture(backward: GuidedBackward, layer: Layer) -> Tensor:
    for seed in SEEDS:
        gradient = backward.image_gradient(layer.node, seed).double() / seed
        if gradient.sum().isfinite():
            return to_picture(gradient)
    raise FloatingPointError(f"The gradient of {layer.name} is not finite: the model has diverged.")


def to_picture(gradient_nchw: Tensor) -> Tensor:
    centred = gradient_nchw - gradient_nchw.mean((1, 2, 3), keepdim=True)
    spread = centred.square().mean((1, 2, 3), keepdim=True).sqrt()
    unit = centred.mul_(0.25 / (spread + 1e-7)).add_(0.5).clamp_(0, 1)
    return unit.mul_(255).to(torch.uint8, memory_format=torch.contiguous_format)
