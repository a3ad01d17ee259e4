"""Redo the depth paper's experiments on any dataset, and judge its seven claims.

    python -m benchmarks.paper DATASET --image-size 64 --epochs 30

Six networks train with the paper's recipe, on a tenth of the training photos and on all of them, on one thread.
It can be killed and started again; once all are trained, it only redoes the analysis.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch

from benchmarks.keeping import RECORDS
from benchmarks.paper_claims import MODELS, judge_claims
from benchmarks.paper_results import draw_figures, tables
from benchmarks.unattended import WORK, open_bench, trained
from selector.diagnosis.examination import Subject, examine
from selector.evidence import probe_images
from selector.maps import guided_maps_in_batches
from selector.settings import SelectSettings
from trainers.background import Segmented
from trainers.data.augment import to_unit_range
from trainers.models.network import normalise
from trainers.terminal import say

FRACTIONS = {"tenth": 0.1, "full": 1}
CLASS_IMAGES = 4
UNRECORDED = {"layers": True, "by_class": {"__all__": {"curve": {"cut", "difference"}}}}


def train_model(source, model, fraction, **size):
    depths = {"depths": (16,)} if model == "ResNet-50" else {}
    settings = SelectSettings(model=model, recipe="paper", train_fraction=fraction, **depths, **size)
    name = f"paper-{Path(source).name}-{settings.image_size}px-{settings.epochs}-{settings.seed}/{model}-{fraction}"
    bench, (candidate,) = open_bench(source, settings, name)
    return bench, trained(bench, candidate)


def measure(name, bench, record):
    """What `cutcurve diagnose` finds, and what the first two claims need beside it."""

    def network_at(epoch):
        return bench.network(record.depth, bench.store.weights(record, epoch))

    splits, best, seed = bench.splits, record.best.number, bench.settings.seed
    epochs = {record.epochs[0].number, best}
    subject = Subject(name, splits.classes, sorted(epochs), best, network_at, splits.train, splits.validation)
    diagnosis = examine(subject, CLASS_IMAGES, seed)
    ssim, quarter = diagnosis.evidence.ssim[0], max(2, record.layers // 4)
    return diagnosis.findings.model_dump(mode="json", exclude=UNRECORDED) | {
        "parameters": record.parameters,
        "test_accuracy": record.test.accuracy,
        "training_cpu_seconds": round(sum(epoch.seconds for epoch in record.epochs)),
        "early_ssim": mean_of_pairs(ssim[:quarter, :quarter]),
        "deep_ssim": mean_of_pairs(ssim[-quarter:, -quarter:]),
        "map_on_background": map_on_background(network_at(best), probe_images(splits.validation, None, seed)),
    }


def mean_of_pairs(ssim):
    return float(ssim[~torch.eye(len(ssim), dtype=torch.bool)].mean())


def map_on_background(network, images):
    """How much of the last layer's map, as its distance from its median grey, lies off the green mask."""
    segmented = Segmented.of(images)
    batches = guided_maps_in_batches(
        network, normalise(to_unit_range(torch.from_numpy(segmented.pixels_nhwc)))
    )
    maps_nchw = np.concatenate([maps.pixels[:, -1].numpy() for maps in batches])
    strength_nhw = np.abs(maps_nchw - np.median(maps_nchw, (2, 3), keepdims=True)).sum(1)
    return float(strength_nhw[~segmented.masks_nhw].sum() / strength_nhw.sum())


def redo_the_paper(source, **size):
    record = {"dataset": Path(source).name, **size}
    for part, fraction in FRACTIONS.items():
        record[part] = {}
        for model in MODELS:
            record[part][model] = found = measure(model, *train_model(source, model, fraction, **size))
            say(f"{model} on {fraction:.0%} of the photos: {found['validation_accuracy']:.1%} on validation")
    return record | {"claims": list(judge_claims(record["full"], record["tenth"]))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--image-size", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    size = vars(parser.parse_args())
    torch.set_num_threads(1)
    record = redo_the_paper(size.pop("dataset"), **size)
    name = "paper-{dataset}-{image_size}px-{epochs}-{seed}".format(**record)
    (RECORDS / f"{name}.json").write_text(json.dumps(record) + "\n")
    draw_figures(record, WORK / name / "figures")
    print("\n\n".join(tables(record)))
    say(f"Record: {RECORDS / name}.json\nFigures: {WORK / name / 'figures'}")
