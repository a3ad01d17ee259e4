"""Running cutcurve as a user does, on a set small enough for a test."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

PROJECT = Path(__file__).parents[1]
CUTCURVE = [sys.executable, "-m", "deploy"]
COLOURS = {"$weed_[b]$ (wild)": (200, 60, 60), "007": (60, 200, 60), "grønn": (60, 60, 200)}


def paint_photos(folder, per_class=30):
    """Noisy synthetic squares of one colour a class, under class names that are awkward on purpose."""
    random = np.random.default_rng(0)
    for label, colour in COLOURS.items():
        (folder / label).mkdir(parents=True)
        for number in range(per_class):
            pixels = random.normal(colour, 50, (40, 40, 3)).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / label / f"{number}.png")
    return folder


def cutcurve(*arguments, cwd, status=0, prefix=(), **options):
    command = [str(word) for word in (*prefix, *CUTCURVE, *arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def cutcurve_json(*arguments, **options):
    return json.loads(cutcurve(*arguments, "--json", **options).stdout)


def store_in(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")


def children(client, parent_id):
    """By name."""
    experiment = client.get_run(parent_id).info.experiment_id
    runs = client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{parent_id}'")
    assert len({run.info.run_name for run in runs}) == len(runs), "a candidate has two runs"
    return {run.info.run_name: run for run in runs}


def history(client, run, key):
    points = client.get_metric_history(run.info.run_id, key)
    return sorted((point.step, point.value) for point in points)
