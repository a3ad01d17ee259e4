"""Where a training step's time goes on one core, and how near the convolutions come to its fastest matrix product.

python -m benchmarks.step_profile
"""

import time
from collections import deque

import numpy as np
import torch
from torch.profiler import profile

from benchmarks.keeping import keep_record
from selector.candidates import list_candidates
from selector.settings import SelectSettings
from trainers.data.batches import Batches
from trainers.data.labelled import LabelledImages
from trainers.devices import CPU, fast_dtype
from trainers.loop import Trainer
from trainers.models.families import build_network

SETTINGS, CLASSES, STEPS = SelectSettings(image_size=64), 15, 8
PARTS = {
    "convolutions": ("aten::convolution", "aten::convolution_backward"),
    "batch_norms": ("aten::native_batch_norm", "aten::native_batch_norm_backward"),
    "optimisers": ("Optimizer.step#Muon.step", "Optimizer.step#AdamW.step"),
}


def peak_multiply_adds_a_second(side=1024):
    matrix, seconds = torch.randn(side, side).to(fast_dtype(CPU)), []
    for _ in range(20):
        started = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - started)
    return side**3 / min(seconds)


def milliseconds_a_step(candidate, peak):
    batch, side = candidate.recipe.batch_size, SETTINGS.image_size
    pixels = np.random.default_rng(0).integers(256, size=(STEPS * batch, side, side, 3), dtype=np.uint8)
    images = LabelledImages(pixels, np.arange(len(pixels)), np.arange(len(pixels)) % CLASSES)
    network = build_network(SETTINGS.model, candidate.depth, CLASSES)
    trainer = Trainer(network, Batches(images, CPU), candidate.recipe, seed=0)

    def epoch():
        started = time.perf_counter()
        deque(trainer.epoch(1, lambda *_: 1e-3), 0)
        return time.perf_counter() - started

    epoch()
    with profile() as profiler:
        whole = epoch()
    spent = {event.key: event.cpu_time_total / 1e6 for event in profiler.key_averages()}
    seconds = {"whole": whole} | {part: sum(spent[key] for key in keys) for part, keys in PARTS.items()}
    # Forwards, and backwards for the features and for the weights.
    seconds["floor"] = 3 * candidate.multiply_adds * len(pixels) / peak
    return {name: round(1000 * each / STEPS) for name, each in seconds.items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    peak, (candidates, _) = peak_multiply_adds_a_second(), list_candidates(SETTINGS, CLASSES, 0)
    steps = {each.depth: milliseconds_a_step(each, peak) for each in candidates}
    keep_record("step_profile", {"peak_multiply_adds_a_second": peak, "milliseconds_a_step": steps})
