"""The optimisers of a recipe, and their state as plain tensors."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from trainers.devices import fast_dtype
from trainers.recipes import Recipe

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
BLOCK_ROWS = 64
ADAM_UPDATE_SIZE = 0.2
"""The usual root mean square of Adam's update. Matching it lets both optimisers share a learning rate."""
NORM_RATE = 2.0
ADAMW_RATE = 0.5
HEAD_WIDTH = 128
"""A head of this width learns at the recipe's rate."""
EAGER_RATE = 10.0


class Eager(nn.Sequential):
    """New layers among trained ones. SGD gives them ten times the rate of the rest."""


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised (Jordan et al., 2024), for convolutions. Torch's takes only matrices."""

    # With this, a GradScaler hands over `found_inf` as a tensor instead of waiting for the GPU to read it.
    _step_supports_amp_scaling = True

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
            for weight in group["params"]:
                alike[weight.shape].append(weight)
            for weights in alike.values():
                directions = torch.stack([self._direction(weight) for weight in weights])
                for weight, update in zip(weights, orthogonalise(directions), strict=True):
                    weight_ohwi = weight.mul_(1 - group["lr"] * group["weight_decay"]).permute(0, 2, 3, 1)
                    weight_ohwi.sub_(update.reshape(weight_ohwi.shape), alpha=group["lr"] * ADAM_UPDATE_SIZE)

    def _direction(self, weight: Any) -> Tensor:
        gradient = weight.grad
        if (scale := getattr(self, "grad_scale", None)) is not None:
            gradient = torch.where(vars(self)["found_inf"] > 0, 0, gradient / scale)
        if not self.state[weight]:
            self.state[weight]["momentum"] = torch.zeros_like(weight)
        momentum = self.state[weight]["momentum"].lerp_(gradient, 1 - MOMENTUM)
        # In float16, small gradients would vanish.
        dtype = torch.bfloat16 if fast_dtype(weight.device) == torch.bfloat16 else torch.float32
        return gradient.lerp(momentum, MOMENTUM).permute(0, 2, 3, 1).flatten(1).to(dtype)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Brings each matrix's singular values near one another, and its root mean square near 1."""
    count, rows, columns = matrices.shape
    if rows > columns:
        return orthogonalise(matrices.mT).mT
    # In blocks, the cost per weight is the same for wide layers as for narrow ones.
    blocks = matrices.reshape(-1, rows if rows % BLOCK_ROWS else BLOCK_ROWS, columns)
    blocks = blocks / (blocks.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = blocks @ blocks.mT
        polynomial = gram.baddbmm(gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        blocks = polynomial @ blocks
    return blocks.mul_(columns**0.5).view(count, rows, columns)


def make_optimisers(model: nn.Module, recipe: Recipe) -> list[Optimizer]:
    """Each parameter group has `rate`, its multiple of the schedule's learning rate."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    if recipe.optimiser == "sgd":
        eager = {
            id(weight) for part in model.modules() if isinstance(part, Eager) for weight in part.parameters()
        }
        by_rate: dict[float, list[Tensor]] = defaultdict(list)
        for weight in weights:
            by_rate[EAGER_RATE if id(weight) in eager else 1.0].append(weight)
        rated = [{"params": alike, "rate": rate} for rate, alike in by_rate.items()]
        return [torch.optim.SGD(rated, momentum=MOMENTUM, weight_decay=recipe.weight_decay, fused=True)]
    if recipe.optimiser == "adam":
        group = {"params": weights, "rate": 1.0, "weight_decay": recipe.weight_decay}
        return [torch.optim.AdamW([group], fused=True)]
    # Muon suits hidden layers. The stem, the norms and the heads are left to Adam.
    stem, *hidden = (weight for weight in weights if weight.ndim == 4)
    heads = [weight for weight in weights if weight.ndim == 2]
    groups = [
        {"params": [stem, *(weight for weight in weights if weight.ndim == 1)], "rate": NORM_RATE},
        # A head's inputs are all positive, so its logits move in proportion to its width.
        *({"params": [head], "rate": recipe.head_rate * HEAD_WIDTH / head.shape[1]} for head in heads),
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
    if not hidden:
        return [adam]
    if recipe.optimiser == "muon":
        return [Muon(hidden, {"rate": 1.0, "weight_decay": recipe.weight_decay}), adam]
    adam.add_param_group({"params": hidden, "rate": ADAMW_RATE, "weight_decay": recipe.weight_decay})
    return [adam]


def state_of(optimisers: list[Optimizer]) -> dict[str, Tensor]:
    return {
        f"{number}.{weight}.{name}": tensor
        for number, optimiser in enumerate(optimisers)
        for weight, state in optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }


def restore_state(optimisers: list[Optimizer], tensors: dict[str, Tensor]) -> None:
    for key, tensor in tensors.items():
        number, position, name = key.split(".")
        optimiser = optimisers[int(number)]
        weight = [weight for group in optimiser.param_groups for weight in group["params"]][int(position)]
        # Fused kernels walk memory in order, so the state must have its weight's layout.
        restored = torch.empty_like(weight).copy_(tensor) if tensor.ndim else tensor.to(weight.device)
        optimiser.state[weight][name] = restored
