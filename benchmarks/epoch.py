"""A training epoch beside the stock tools: the same network and batch, on all cores.

    python -m benchmarks.epoch FOLDER_OF_CLASS_FOLDERS

Each side takes turns at a few steps, and its best turn counts. The stock side also gets its best number of workers.
"""

import sys
import time
from collections import deque
from itertools import islice

import torch

from benchmarks.keeping import keep_record
from benchmarks.stock_training import MODERN, StockTrainer, stock_loader
from trainers.data.batches import Batches
from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings
from trainers.devices import CPU
from trainers.loop import Trainer
from trainers.models.families import build_network
from trainers.recipes import RECIPES

RECIPE = RECIPES["modern"]


def our_seconds_a_step(trainer, steps):
    epoch = trainer.epoch(1, lambda *_: RECIPE.learning_rate / 2)
    deque(islice(epoch, 2), 0)
    started = time.perf_counter()
    deque(islice(epoch, steps), 0)
    return (time.perf_counter() - started) / steps


def compare(folder, depth, size):
    splits, steps = prepare_dataset(folder, DataSettings(image_size=size)).splits(), 1024 // size
    networks = [build_network("resnet50", depth, len(splits.classes)) for _ in range(3)]
    ours = Trainer(networks[0], Batches(splits.train, CPU), RECIPE, seed=0)
    stock = {"plain": StockTrainer(networks[1]), "tuned": StockTrainer(networks[2], tuned=True)}
    seconds = {name: [] for name in ("cutcurve", *stock)}
    for workers in (0, 2):
        seconds["cutcurve"].append(our_seconds_a_step(ours, steps))
        for name, trainer in stock.items():
            seconds[name].append(
                trainer.seconds_a_step(stock_loader(folder, size, MODERN, workers=workers), steps)
            )
    speeds = {name: round(RECIPE.batch_size / min(turns), 1) for name, turns in seconds.items()}
    return {"depth": depth, "image_size": size, "images_a_second": speeds}


if __name__ == "__main__":
    rows = [compare(sys.argv[1], depth, size) for size in (64, 128) for depth in (3, 7)]
    keep_record("epoch", {"threads": torch.get_num_threads(), "rows": rows})
