"""`cutcurve predict` on synthetic photos: its throughput beside a plain DataLoader loop, or its memory and start-up.

python -m benchmarks.prediction throughput|memory [--rehearse]
"""

import argparse
import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.keeping import keep_record
from benchmarks.stock import with_settled_norms
from deploy.prediction.inputs import find_inputs
from deploy.prediction.predicting import predict_photos
from deploy.tracking.champion import write_model
from tests.models import plain_probabilities
from trainers.classifier import Classifier, ModelCard
from trainers.data.parallel import cores
from trainers.models.families import build_network

CLASSES = [f"species {number}" for number in range(12)]
PHOTOS = {"small": ((256, 256), 128), "large": ((4000, 3000), 32)}
"""Their size and number: PlantVillage's, and a phone's."""


def untrained(family, depth, size):
    torch.manual_seed(0)
    network = with_settled_norms(build_network(family, depth, len(CLASSES)), torch.randn(2, 3, size, size))
    return Classifier(ModelCard(family, depth, CLASSES, size, ""), network.state_dict())


def write_photos(root, size, count):
    """Links to a few JPEGs with detail at every scale, which decode as slowly as a camera's."""
    random, folder = np.random.default_rng(0), root / "plants"
    folder.mkdir(parents=True)
    for number in range(count):
        if number < 4:
            fine, coarse = (
                Image.fromarray(
                    random.integers(256, size=(size[1] // cell, size[0] // cell, 3), dtype=np.uint8)
                )
                for cell in (4, 32)
            )
            Image.blend(coarse.resize(size), fine.resize(size), 0.2).save(
                folder / f"{number:06d}.jpg", quality=92
            )
        else:
            (folder / f"{number:06d}.jpg").hardlink_to(folder / f"{number % 4:06d}.jpg")
    return root


def plain_loop(classifier, root, workers, layout):
    card, network = classifier.card, copy.deepcopy(classifier.network).to(memory_format=layout)
    steps = [
        transforms.Resize([card.image_size] * 2),
        transforms.ToTensor(),
        transforms.Normalize(card.mean, card.std),
    ]
    loader = DataLoader(ImageFolder(root, transforms.Compose(steps)), batch_size=16, num_workers=workers)
    with torch.inference_mode():
        return torch.cat(
            [network(images.contiguous(memory_format=layout)).softmax(1) for images, _ in loader]
        )


def ours(classifier, root):
    predictions = predict_photos([classifier], "average", find_inputs([str(root)], 1, print), print)
    return np.stack([each.probabilities for each in predictions])


def compare(classifier, root, count, repeats):
    loops = {
        "plain": lambda: plain_loop(classifier, root, 0, torch.contiguous_format),
        "plain_with_workers": lambda: plain_loop(classifier, root, cores(), torch.contiguous_format),
        "plain_with_workers_channels_last": lambda: plain_loop(
            classifier, root, cores(), torch.channels_last
        ),
        "cutcurve": lambda: ours(classifier, root),
    }
    rates, answers = {name: [] for name in loops}, {}
    for _ in range(repeats):
        for name, loop in loops.items():
            started = time.perf_counter()
            answers[name] = loop()
            rates[name].append(count / (time.perf_counter() - started))
    rates = {name: round(statistics.median(each), 1) for name, each in rates.items()}
    validation = plain_probabilities(classifier, sorted(root.glob("*/*"))[:4])
    return {
        "photos": count,
        "photos_a_second": rates,
        "speed_up_over_the_best_loop": round(rates["cutcurve"] / max(list(rates.values())[:-1]), 2),
        "speed_up_over_the_plain_loop": round(rates["cutcurve"] / max(list(rates.values())[:2]), 2),
        "largest_difference_from_validation": float(np.abs(answers["cutcurve"][:4] - validation).max()),
    }


def throughput(scratch, rehearse):
    classifier, results = (
        untrained("resnet50", 7, 224),
        {"model": "resnet50, depth 7, 224 px", "cores": cores()},
    )
    for name, (size, count) in PHOTOS.items():
        count //= 4 if rehearse else 1
        results[name] = compare(
            classifier, write_photos(scratch / name, size, count), count, 1 if rehearse else 3
        )
    return results


def memory(scratch, rehearse):
    """Whole commands. The model is tiny, so that what grows with the photos is not hidden."""
    seen, results = (
        pd.DataFrame({"content": [], "look": []}, dtype=str),
        {"model": "resnet18, depth 1, 32 px"},
    )
    write_model(scratch / "model", untrained("resnet18", 1, 32), seen, None)
    for count in (1, 2_000) if rehearse else (1, 10_000, 100_000):
        photos, table = write_photos(scratch / str(count), (32, 32), count), scratch / f"{count}.csv"
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "deploy", "predict", scratch / "model", photos, "--csv", table]
        )
        # The kernel's own record of the peak would start from this process's.
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = max(peak, int(status[0]) if status else 0)
            time.sleep(0.02)
        assert len(pd.read_csv(table)) == count
        results[count] = {"seconds": round(time.perf_counter() - started, 1), "peak_megabytes": peak // 1024}
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["throughput", "memory"])
    parser.add_argument("--rehearse", action="store_true", help="Smaller, and without a record.")
    options = parser.parse_args()
    os.environ.pop("RAY_ADDRESS", None)
    with tempfile.TemporaryDirectory() as folder:
        measure = throughput if options.part == "throughput" else memory
        keep_record(f"prediction_{options.part}", measure(Path(folder), options.rehearse), options.rehearse)
