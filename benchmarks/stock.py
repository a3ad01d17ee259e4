"""The method as a competent user would assemble it from Captum and scikit-image. The tests' reference too."""

import warnings
from itertools import combinations

import numpy as np
import torch
from captum.attr import NeuronGuidedBackprop
from skimage.metrics import structural_similarity


def stock_maps(model, images, layer_names):
    """uint8, N×L×3×H×W."""
    pictures = []
    for name in layer_names:
        with warnings.catch_warnings(action="ignore"):
            gradients = NeuronGuidedBackprop(model, model.get_submodule(name)).attribute(
                images.clone().requires_grad_(), lambda output: output.sum((1, 2, 3))
            )
        pictures.append([to_picture(gradient) for gradient in gradients.detach().cpu().numpy()])
    return np.stack(pictures, axis=1)


def to_picture(gradient):
    unit = (gradient - gradient.mean()) / (gradient.std() + 1e-7) * 0.25 + 0.5
    return (unit.clip(0, 1) * 255).astype(np.uint8)


def stock_ssim(maps):
    """N×L×L, each pair computed once."""
    images, layers = maps.shape[:2]
    matrices = np.ones((images, layers, layers))
    for image in range(images):
        for i, j in combinations(range(layers), 2):
            matrices[image, i, j] = matrices[image, j, i] = structural_similarity(
                maps[image, i], maps[image, j], channel_axis=0, data_range=255
            )
    return matrices


def stock_curve(matrix):
    return np.array([matrix[:k, k:].mean() for k in range(1, len(matrix))])


def with_settled_norms(model, images):
    """An untrained model whose batch norms have statistics, gains and shifts of their own, as after training."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
            torch.nn.init.normal_(module.weight, 0.8, 0.4)
            torch.nn.init.normal_(module.bias, 0, 0.2)
    with torch.no_grad():
        model.train()(images)
    return model.eval()
