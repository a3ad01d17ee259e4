import copy

import numpy as np
import pytest
import torch
from torch import nn

from trainers import norm_kernels
from trainers.devices import CPU
from trainers.fused_norms import FusedNorm, for_training
from trainers.models.every_depth import EveryDepth
from trainers.models.families import Shape, build_network


@pytest.fixture(autouse=True)
def few_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)


@pytest.mark.parametrize("family", ["resnet18", "resnet50", "shallow", "hgo"])
def test_logits_gradients_and_statistics_are_torchs(family):
    torch.manual_seed(0)
    plain, images = (
        build_network(family, 4, 3, shape=Shape(image_size=32, width=0.25)),
        torch.randn(5, 3, 32, 32),
    )
    plain = EveryDepth(plain) if family == "resnet18" else plain
    for weight in (each for each in plain.parameters() if each.ndim == 1):
        weight.data += torch.randn_like(weight) / 4
    rewired = for_training(ours := copy.deepcopy(plain), CPU)
    assert sum(isinstance(each, FusedNorm) for each in rewired.modules()) == sum(
        isinstance(each, nn.BatchNorm2d) for each in ours.modules()
    )
    results = []
    for runner, model in ((plain, plain), (rewired, ours)):
        torch.manual_seed(1)
        (logits := runner(images)).square().mean().backward()
        results.append((logits, [each.grad for each in model.parameters()], model.state_dict()))
    torch.testing.assert_close(*results, rtol=1e-3, atol=2e-4)


def test_in_16_bits_it_rounds_as_torch_does():
    features, shortcut, gradient = torch.randn(3, 4, 24, 9, 9).bfloat16()
    results = []
    for fused, dtype in ((True, torch.bfloat16), (False, torch.float32)):
        norm, inputs = (
            nn.BatchNorm2d(24),
            [each.to(dtype, copy=True).requires_grad_() for each in (features, shortcut)],
        )
        result = FusedNorm(norm, relu=True)(*inputs) if fused else (norm(inputs[0]) + inputs[1]).relu()
        result.backward(gradient.to(dtype))
        results.append([each.bfloat16() for each in (result, inputs[0].grad, inputs[1].grad)])
    for ours, exact in zip(*results, strict=True):
        assert (ours != exact).float().mean() < 0.01
        torch.testing.assert_close(ours, exact)


def test_a_large_mean_does_not_drown_the_variance_and_nan_stays_nan():
    values = np.random.default_rng(0).normal(1000, 0.1, (5000, 3)).astype(np.float32)
    assert norm_kernels.moments(values)[1] == pytest.approx(values.astype(float).var(0), rel=1e-4)
    for dtype in (torch.float32, torch.bfloat16):
        assert (
            FusedNorm(nn.BatchNorm2d(2), True)(torch.full((2, 2, 2, 2), torch.nan, dtype=dtype)).isnan().all()
        )
