"""All that `evaluate` does after the network, and `score` on its run file: 25,000 synthetic answers of 10,000 classes.

python -m benchmarks.scoring
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.keeping import keep_record
from deploy.evaluation.evaluating import Evaluation, grade_and_write
from deploy.evaluation.scorecard import Scorecard
from trainers.classifier import ModelCard
from trainers.data.settings import DataSettings
from trainers.scoring.truth import score_run_file
from trainers.spreadsheets import write_csv

IMAGES, CLASSES, OBSERVATIONS = 25_000, 10_000, 18_000
NAMES = [f"species {number}" for number in range(CLASSES)]


def labelled_photos(random):
    observations = np.sort(random.integers(OBSERVATIONS, size=IMAGES))
    truth = random.integers(CLASSES, size=OBSERVATIONS)[observations]
    columns = {"observation": observations.astype(str), "truth": truth, "label": np.array(NAMES)[truth]}
    return pd.DataFrame(
        columns | {"group": observations, "organ": random.choice(["leaf", "flower", ""], IMAGES)}
    )


def answers(photos, random):
    """Noise, in which the truth tends to stand out. Making them is counted in the time."""
    for truth in photos["truth"]:
        weights = random.standard_exponential(CLASSES, np.float32)
        weights[truth] += 8
        yield weights / weights.sum()


def evaluate(photos, random, run_file):
    grades = grade_and_write(photos, answers(photos, random), NAMES, run_file)
    card, left_out = ModelCard("none", 0, NAMES, 0, ""), pd.DataFrame(columns=["label", "reason"])
    return Scorecard(
        Evaluation(
            "synthetic", "", card, grades.by_image, grades.by_observation, grades.photos, left_out, [], []
        )
    ).as_dict()


def timed(seconds, name, work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    seconds[name] = round(time.perf_counter() - started, 2)
    return result


if __name__ == "__main__":
    photos, seconds = labelled_photos(random := np.random.default_rng(0)), {}
    with tempfile.TemporaryDirectory() as scratch:
        run_file, truth = Path(scratch, "run.csv"), Path(scratch, "truth.csv")
        write_csv(photos[["observation", "label"]], truth)
        timed(seconds, "evaluate", evaluate, photos, random, None)
        figures = timed(seconds, "evaluate_with_run_file", evaluate, photos, random, run_file)
        scored = timed(seconds, "score", score_run_file, run_file, truth, DataSettings())
    results = {
        "images": IMAGES,
        "classes": CLASSES,
        "observations": scored.scores.count,
        "seconds": seconds,
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "mrr": {"evaluate": figures["by_observation"]["overall"]["mrr"], "score": scored.scores.mrr},
    }
    keep_record("scoring", results)
