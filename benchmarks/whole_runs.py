"""From photos to a depth, and to a trained champion, beside the stock tools.

    python -m benchmarks.whole_runs depth FOLDER_OF_CLASS_FOLDERS
    python -m benchmarks.whole_runs champion FOLDER_OF_CLASS_FOLDERS

cutcurve runs as a command, with an empty cache. ASHA runs whole too; what is extrapolated says so in its name.
"""

import copy
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

from benchmarks.keeping import keep_record
from benchmarks.stock import stock_maps, stock_ssim
from benchmarks.stock_training import MODERN, PAPER, StockTrainer, stock_loader
from selector import guided_maps
from selector.tuning.cluster import ray_session
from trainers.data.census import SPLITS
from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings
from trainers.models.families import FAMILIES, build_network

DEPTHS, TIMED_STEPS = FAMILIES["resnet50"].depths, 4
EPOCHS, FEWER_EPOCHS = (12, 30), (4, 8)
"""Both sides run for the first. The others find how soon cutcurve is as accurate."""
LEAN = ("--probe=shared", "--winners=1")
STOCK = {"plain": False, "tuned": True}


def select(folder, *options):
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-m", "deploy", "select", folder, *options, "--json"],
            cwd=scratch,
            env=os.environ | {"CUTCURVE_CACHE": scratch},
        )
    summary = json.loads(output)
    trained = {each["depth"]: each for each in summary["candidates"] if each["status"] == "trained"}
    return {
        "seconds": time.perf_counter() - started,
        "phases": summary["seconds"],
        "elbow": summary["elbow"],
        "trained": list(trained),
        "depth": summary["depth"],
        "validation_accuracy": trained[summary["depth"]]["validation_accuracy"],
        "test_accuracy": summary["test_accuracy"],
    }


def our_split(folder):
    dataset = prepare_dataset(folder, DataSettings(image_size=64))
    return len(dataset.census.classes), {split: dataset.photos(split)["path"].tolist() for split in SPLITS}


def epoch_of_every_depth(classes, make_loader):
    """Without validation, and with the better number of workers."""
    loaders = [make_loader(workers=workers) for workers in (0, 2)]

    def epoch(depth, tuned):
        trainer = StockTrainer(build_network("resnet50", depth, classes), tuned)
        return min(trainer.seconds_a_step(loader, TIMED_STEPS) * len(loader) for loader in loaders)

    return {name: sum(epoch(depth, tuned) for depth in DEPTHS) for name, tuned in STOCK.items()}


def to_a_depth(folder):
    """The paper: an epoch of each candidate, then maps and SSIM of one photo of each class."""
    ours = select(folder, "--probe=shared", "--image-size=128", "--epochs=1", "--winners=1", "--strict")
    classes, paths = our_split(folder)
    make_loader, curves = partial(stock_loader, folder, 128, PAPER, 16, paths["train"]), 0
    image = make_loader(workers=0).dataset[0][0][None]
    for depth in DEPTHS:
        network = build_network("resnet50", depth, classes).eval().requires_grad_(False)
        layers = guided_maps(network, image).layers
        started = time.perf_counter()
        stock_ssim(stock_maps(network, image, layers))
        curves += (time.perf_counter() - started) * classes
    return {
        "cutcurve": ours,
        "extrapolated": {"curves": curves, "epochs": epoch_of_every_depth(classes, make_loader)},
    }


def asha_trial(config):
    from ray import tune

    train, validation, test = (
        stock_loader(config["folder"], 64, MODERN if split == "train" else (), paths=paths, workers=0)
        for split, paths in config["paths"].items()
    )
    trainer, best = StockTrainer(build_network("resnet50", config["depth"], config["classes"])), -1
    schedule = torch.optim.lr_scheduler.OneCycleLR(trainer.optimiser, 3e-3, config["epochs"] * len(train))
    for epoch in range(1, config["epochs"] + 1):
        trainer.epoch(train, schedule)
        if (accuracy := trainer.accuracy(validation)) > best:
            best, weights = accuracy, copy.deepcopy(trainer.model.state_dict())
        final = {}
        if epoch == config["epochs"]:
            trainer.model.load_state_dict(weights)
            final = {"best": best, "test": trainer.accuracy(test)}
        tune.report({"accuracy": accuracy, **final})


def asha(folder, classes, paths, epochs):
    started = time.perf_counter()
    from ray import tune

    with ray_session(), tempfile.TemporaryDirectory() as scratch:
        results = tune.Tuner(
            asha_trial,
            param_space={
                "depth": tune.grid_search(DEPTHS),
                "folder": folder,
                "classes": classes,
                "paths": paths,
                "epochs": epochs,
            },
            tune_config=tune.TuneConfig(
                scheduler=tune.schedulers.ASHAScheduler(max_t=epochs, metric="accuracy", mode="max"),
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(storage_path=scratch, verbose=0),
        ).fit()
        trials = [result.metrics for result in results]
    champion = max((each for each in trials if "best" in each), key=lambda each: each["best"])
    return {
        "seconds": time.perf_counter() - started,
        "depth": champion["config"]["depth"],
        "validation_accuracy": champion["best"],
        "test_accuracy": champion["test"],
        "epochs_by_depth": {each["config"]["depth"]: each["training_iteration"] for each in trials},
    }


def at_each_length(folder, *options):
    lengths = (*FEWER_EPOCHS, *EPOCHS)
    return {epochs: select(folder, "--image-size=64", f"--epochs={epochs}", *options) for epochs in lengths}


def to_a_champion(folder):
    classes, paths = our_split(folder)
    return {
        "cutcurve": at_each_length(folder),
        "cutcurve_lean": at_each_length(folder, *LEAN),
        "asha": {epochs: asha(folder, classes, paths, epochs) for epochs in EPOCHS},
        "extrapolated": {
            "epoch_of_every_depth": epoch_of_every_depth(
                classes, partial(stock_loader, folder, 64, MODERN, paths=paths["train"])
            )
        },
    }


if __name__ == "__main__":
    kind, folder = sys.argv[1:]
    results = {"depth": to_a_depth, "champion": to_a_champion}[kind](str(Path(folder).resolve()))
    keep_record(f"whole-runs-{kind}-{Path(folder).name}", results)
