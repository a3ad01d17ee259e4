"""Checks that a GPU agrees with the CPU, and times the GPU path beside the stock tools. Needs no Ray or MLflow.

    python -m benchmarks.gpu [--photos FOLDER_OF_CLASS_FOLDERS]

Without --photos it draws synthetic JPEGs. With --rehearse it runs small on a CPU, which checks only the script.
"""

import argparse
import copy
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import datasets
from torchvision.transforms import v2

from benchmarks.stock import stock_curve, stock_maps, stock_ssim
from benchmarks.stock_training import MODERN, StockTrainer, stock_loader
from selector import cut_curve, guided_maps, ssim_matrix
from trainers.data.augment import to_unit_range
from trainers.data.batches import Batches
from trainers.data.labelled import LabelledImages
from trainers.devices import best_device
from trainers.loop import Trainer
from trainers.models.families import build_network
from trainers.models.network import normalise
from trainers.recipes import RECIPES

RECIPE = RECIPES["modern"]
DEVICE = best_device()


def draw_photos(folder, count):
    random = np.random.default_rng(0)
    for number in range(count):
        (folder / str(number % 4)).mkdir(exist_ok=True)
        coarse = random.integers(64 * (1 + number % 4), size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(coarse).resize((512, 512), Image.BICUBIC).save(
            folder / str(number % 4) / f"{number}.jpg"
        )
    return folder


def second_run(work):
    """The result and the seconds of a second call, after the first has warmed up kernels and workers."""
    for _ in range(2):
        torch.get_device_module(DEVICE).synchronize()
        started = time.perf_counter()
        result = work()
        torch.get_device_module(DEVICE).synchronize()
    return result, time.perf_counter() - started


def stock_epoch_seconds(folder, size, model):
    loader = stock_loader(folder, size, MODERN, RECIPE.batch_size, device=DEVICE)
    trainer = StockTrainer(model, tuned=True, device=DEVICE)
    return second_run(lambda: trainer.epoch(loader))[1]


def our_epoch(trainer):
    for step in trainer.epoch(1, lambda *_: RECIPE.learning_rate / 2):
        # From the second step on, any wait of the host for the GPU raises an error.
        if DEVICE.type == "cuda":
            torch.cuda.set_sync_debug_mode("error" if step.number < step.of else "default")


def our_curve(model, images):
    return cut_curve(ssim_matrix(guided_maps(model, images).pixels)).mean(0).cpu().numpy()


def measure(folder, size, full_depth):
    photos = datasets.ImageFolder(folder, v2.Resize((size, size)))
    pixels, classes = np.stack([np.asarray(photo) for photo, _ in photos]), len(photos.classes)
    batches = Batches(LabelledImages(pixels, np.arange(len(pixels)), np.array(photos.targets)), DEVICE)
    trainer = Trainer(build_network("resnet50", 7, classes), batches, RECIPE, seed=0)
    ours = second_run(lambda: our_epoch(trainer))[1]
    stock = stock_epoch_seconds(folder, size, build_network("resnet50", 7, classes))

    deepest = Trainer(build_network("resnet50", full_depth, classes), batches, RECIPE, seed=0)
    our_epoch(deepest)
    model = deepest.model.eval().requires_grad_(False)
    images = normalise(to_unit_range(torch.from_numpy(pixels[:: len(pixels) // 4][:4]))).to(DEVICE)
    names = guided_maps(model, images[:1]).layers
    curve, our_seconds = second_run(lambda: our_curve(model, images))
    _, stock_seconds = second_run(lambda: stock_curve(stock_ssim(stock_maps(model, images, names)).mean(0)))
    return {
        "device": torch.cuda.get_device_name() if DEVICE.type == "cuda" else "cpu (a rehearsal)",
        "images_a_second": {
            "cutcurve": len(pixels) / ours,
            "stock": len(pixels) / stock,
            "ratio": stock / ours,
        },
        "curve_seconds": {
            "cutcurve": our_seconds,
            "stock": stock_seconds,
            "ratio": stock_seconds / our_seconds,
        },
        "curve_difference_from_cpu": np.abs(
            curve - our_curve(copy.deepcopy(model).cpu(), images.cpu())
        ).max(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--rehearse", action="store_true")
    arguments = parser.parse_args()
    if DEVICE.type != "cuda" and not arguments.rehearse:
        parser.error("there is no GPU here")
    count, size, depth = (64, 32, 2) if arguments.rehearse else (2048, 224, 16)
    with tempfile.TemporaryDirectory() as scratch:
        results = measure(arguments.photos or draw_photos(Path(scratch), count), size, depth)
    print(json.dumps(results | {"photos": "given" if arguments.photos else "synthetic"}, indent=2))
    raise SystemExit(
        "The GPU's curve differs from the CPU's." if results["curve_difference_from_cpu"] > 0.002 else 0
    )
