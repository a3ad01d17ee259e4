"""Building the cache from 12-megapixel JPEGs, against one pass of ImageFolder with Resize.

python -m benchmarks.data_decode
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.keeping import keep_record
from trainers.data.dataset import prepare_dataset
from trainers.data.parallel import cores, map_in_threads
from trainers.data.settings import DataSettings

PHOTOS, SIZE, REPEATS = 160, 224, 3


def write_photos(root):
    """Detail at every scale, and sensor noise: the files are as large, and as slow to decode, as a phone's."""
    random = np.random.default_rng(0)
    scene = random.normal(128, 3, (3200, 4200, 3)).astype(np.float32)
    for cell, strength in ((4, 0.1), (16, 0.2), (200, 0.5)):
        coarse = Image.fromarray(random.integers(256, size=(3200 // cell, 4200 // cell, 3), dtype=np.uint8))
        scene += strength * (np.asarray(coarse.resize((4200, 3200)), np.float32) - 128)
    picture = Image.fromarray(scene.clip(0, 255).astype(np.uint8))

    def save(number):
        path = root / f"class{number % 4}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.crop((number, number, number + 4000, number + 3000)).save(path, quality=92)
        return path.stat().st_size

    return statistics.mean(map_in_threads(save, range(PHOTOS), "Writing"))


def image_folder_pass(root):
    resize = transforms.Compose([transforms.Resize((SIZE, SIZE)), transforms.PILToTensor()])
    for _ in DataLoader(ImageFolder(root, resize), batch_size=8, num_workers=cores()):
        pass


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - started, 3)


if __name__ == "__main__":
    times = {"image_folder": [], "first_run": [], "second_run": []}
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        megabytes = write_photos(photos) / 1e6
        for repeat in range(REPEATS):
            os.environ["CUTCURVE_CACHE"] = f"{scratch}/cache{repeat}"
            times["image_folder"].append(seconds(image_folder_pass, photos))
            for run in ("first_run", "second_run"):
                times[run].append(seconds(prepare_dataset, str(photos), DataSettings(image_size=SIZE)))
    results = {
        "photos": PHOTOS,
        "megabytes_a_photo": round(megabytes, 2),
        "workers": cores(),
        "seconds": times,
        "speed_up": round(
            statistics.median(times["image_folder"]) / statistics.median(times["first_run"]), 2
        ),
    }
    keep_record("data_decode", results)
