"""Grouping and splitting a manifest of a million rows and 10,000 classes, as a run does it.

python -m benchmarks.data_split
"""

import os
import tempfile
import time

import numpy as np
import pandas as pd

from benchmarks.keeping import keep_record
from trainers.data.dataset import split_photos
from trainers.data.settings import DataSettings

ROWS, CLASSES = 1_000_000, 10_000


def manifest(photos_an_observation):
    """Long-tailed classes, as in PlantCLEF."""
    random = np.random.default_rng(0)
    weights = 1 / np.arange(100, 100 + CLASSES)
    observations = (
        random.integers(ROWS // photos_an_observation, size=ROWS)
        if photos_an_observation > 1
        else np.arange(ROWS)
    )
    labels = random.choice(CLASSES, ROWS, p=weights / weights.sum())[observations]
    hashes = [random.bytes(16).hex() for _ in range(ROWS)]
    return pd.DataFrame(
        {
            "path": [f"{label}/{row}.jpg" for row, label in enumerate(labels)],
            "label": labels.astype(str),
            "observation": observations.astype(str) if photos_an_observation > 1 else "",
            "content": hashes,
            "look": hashes,
        }
    ).assign(split="", group="", subfolder="", trusted=True)


def measure(photos, source):
    started = time.perf_counter()
    split = split_photos(photos, DataSettings(), source, [])
    return split, {
        "seconds": round(time.perf_counter() - started, 1),
        "classes": split["label"].nunique(),
        "shares": split["split"].value_counts(normalize=True).round(4).to_dict(),
        "leaked": int(split["leaked"].sum()),
    }


if __name__ == "__main__":
    results = {}
    with tempfile.TemporaryDirectory() as os.environ["CUTCURVE_CACHE"]:
        lone = manifest(1)
        fresh, results["lone_photos"] = measure(lone, "lone")
        _, results["observations_of_four"] = measure(manifest(4), "observations")
        before, _ = measure(lone[: ROWS * 9 // 10], "grown")
        after, results["a_tenth_added"] = measure(lone, "grown")
        for name, split in (("moved", after), ("moved_without_history", fresh)):
            results["a_tenth_added"][name] = int((split["split"][: len(before)] != before["split"]).sum())
    keep_record("data_split", results)
