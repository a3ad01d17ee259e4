"""Time and peak memory at 5,000 and 50,000 images: preparing them, then one epoch of the real loop.

python -m benchmarks.data_scale

Each step has a process of its own, which may allocate less memory than the larger set's pixels take.
Linux only.
"""

import os
import re
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.keeping import keep_record
from trainers.data.dataset import open_dataset, prepare_dataset
from trainers.data.parallel import map_in_threads
from trainers.data.settings import DataSettings

COUNTS, CLASSES, SIZE = (5_000, 50_000), 10, 128
MEMORY_LIMIT = 1_500_000_000


def write_photos(root, numbers):
    def save(number):
        path = root / f"class{number % CLASSES}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = np.random.default_rng(number).integers(256, size=(16, 16, 3), dtype=np.uint8)
        Image.fromarray(coarse).resize((160, 160)).save(path)

    map_in_threads(save, numbers, "Writing")


def clocks():
    return time.perf_counter(), time.process_time()


def cost_since(started):
    seconds, cpu_seconds = np.subtract(clocks(), started).round(1).tolist()
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "peak_megabytes": round(int(peak) * 1024 / 1e6)}


def prepare(root):
    started = clocks()
    return prepare_dataset(str(root), DataSettings(image_size=SIZE)).folder, cost_since(started)


def train_an_epoch(folder):
    """The network is tiny, so that the data path is what is measured."""
    import torch
    from torch import nn

    from trainers.data.batches import Batches
    from trainers.loop import Trainer
    from trainers.recipes import RECIPES

    model = nn.Sequential(nn.Conv2d(3, 8, 8, stride=8), nn.Flatten(), nn.Linear(SIZE * SIZE // 8, CLASSES))
    images = Batches(open_dataset(folder).splits().train, torch.device("cpu"))
    trainer = Trainer(model, images, RECIPES["paper"], seed=0)
    started = clocks()
    for _ in trainer.epoch(0, lambda step, steps: 1e-3):
        pass
    return cost_since(started)


def in_limited_process(work, argument):
    limit = (resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    with ProcessPoolExecutor(1, get_context("spawn"), resource.setrlimit, limit) as process:
        return process.submit(work, argument).result()


if __name__ == "__main__":
    results = {"image_size": SIZE, "memory_limit_megabytes": MEMORY_LIMIT // 10**6}
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        for written, count in zip((0, *COUNTS), COUNTS, strict=False):
            write_photos(photos, range(written, count))
            os.environ["CUTCURVE_CACHE"] = f"{scratch}/cache{count}"
            folder, preparing = in_limited_process(prepare, photos)
            results[count] = {
                "pixel_megabytes": round((folder / "pixels.u8").stat().st_size / 1e6),
                "prepare": preparing,
                "epoch": in_limited_process(train_an_epoch, folder),
            }
    keep_record("data_scale", results)
