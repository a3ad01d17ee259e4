"""The cut curve: how alike the layers before a cut are to the layers after it."""

import numpy as np
import torch
from torch import Tensor


def cut_curve(ssim: Tensor) -> Tensor:
    """From N×L×L to N×(L−1). Entry k − 1 is C(k), the mean of s(i, j) over i ≤ k < j."""
    ssim = torch.as_tensor(ssim)
    if ssim.ndim < 2 or ssim.shape[-1] != ssim.shape[-2]:
        raise ValueError(f"ssim must be N×L×L; got {tuple(ssim.shape)}.")
    layers = ssim.shape[-1]
    across_cut = ssim.cumsum(-2).triu(1).sum(-1)[..., :-1]
    before = torch.arange(1, layers, device=ssim.device)
    return across_cut / (before * (layers - before))


def difference_curve(curve: Tensor | np.ndarray) -> Tensor:
    """C(k + 1) − C(k)."""
    return torch.as_tensor(curve).diff()
