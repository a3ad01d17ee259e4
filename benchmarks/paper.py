"""Redo the depth paper's experiments on any dataset.

    python -m benchmarks.paper DATASET --image-size 64 --epochs 30

Runs on one thread. It can be killed and started again.
"""

import argparse
from pathlib import Path

import torch

from benchmarks.unattended import open_bench, trained
from selector.settings import SelectSettings

MODELS = ("2-Conv-ResNet", "3-Conv-ResNet", "4-Conv-ResNet", "ResNet-50", "Shallow-CNN-6", "Shallow-CNN-13")
FRACTIONS = (0.1, 1)


def train_model(source, model, fraction, **size):
    depths = {"depths": (16,)} if model == "ResNet-50" else {}
    settings = SelectSettings(model=model, recipe="paper", train_fraction=fraction, **depths, **size)
    name = f"paper-{Path(source).name}-{settings.image_size}px-{settings.epochs}-{settings.seed}/{model}-{fraction}"
    bench, (candidate,) = open_bench(source, settings, name)
    return bench, trained(bench, candidate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--image-size", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    size = vars(parser.parse_args())
    source = size.pop("dataset")
    torch.set_num_threads(1)
    for fraction in FRACTIONS:
        for model in MODELS:
            _, record = train_model(source, model, fraction, **size)
            print(model, fraction, f"{record.best.validation.accuracy:.3f}", flush=True)
