"""One model or several that answer as one, whatever their families, framings and classes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from statistics import fmean
from threading import Lock
from typing import Literal, TypeVar

import numpy as np
import torch

from trainers.classifier import Classifier, ModelCard
from trainers.data.framing import Framing
from trainers.devices import best_device, full_precision
from trainers.inference import for_inference
from trainers.lookahead import map_ahead
from trainers.memory import ImagesAtOnce
from trainers.terminal import say

Fusion = Literal["average", "max"]
Item = TypeVar("Item")
Result = TypeVar("Result")

CPU_BATCH_PIXELS = 224**2
"""So few that a batch's features stay in a core's cache from one layer to the next."""
CPU_BATCH_WITH_TOP = 8
"""A fully connected top is bound by reading its weights, which a batch does only once."""
GPU_BATCH = 64


def joint_card(classifiers: Sequence[Classifier]) -> ModelCard:
    """With the classes that any of the models knows, matched by name, and the mean of their thresholds."""
    cards = [each.card for each in classifiers]
    classes = list(dict.fromkeys(name for card in cards for name in card.classes))
    return replace(cards[0], classes=classes, unsure_below=fmean(card.unsure_below for card in cards))


def fuse(probabilities_mnc: np.ndarray, fusion: Fusion) -> np.ndarray:
    """Image by image. The maxima are scaled to sum to 1, so that each image weighs the same in an observation."""
    if fusion == "average":
        return probabilities_mnc.mean(0)
    highest_nc = probabilities_mnc.max(0)
    return highest_nc / highest_nc.sum(1, keepdims=True)


class Ensemble:
    def __init__(self, classifiers: Sequence[Classifier], fusion: Fusion = "average") -> None:
        cards = [each.card for each in classifiers]
        self.classes, self.fusion, self.device = joint_card(classifiers).classes, fusion, best_device()
        self.framings = list(dict.fromkeys(card.framing for card in cards))
        self._members = [for_inference(each, self.device) for each in classifiers]
        numbers = {name: number for number, name in enumerate(self.classes)}
        self._columns = [np.array([numbers[name] for name in card.classes]) for card in cards]
        on_gpu = self.device.type == "cuda"
        self._batch = GPU_BATCH if on_gpu else max(map(_cpu_batch, classifiers))
        self._at_once = ImagesAtOnce(self._batch, say)
        self._turn: AbstractContextManager[object] = Lock() if on_gpu else nullcontext()

    def __call__(self, pixels: Mapping[Framing, np.ndarray]) -> np.ndarray:
        """From the same photos in each framing to their probabilities. A model gives 0 to a class that it lacks."""
        answers = [self._ask(member, pixels[member.card.framing]) for member in self._members]
        if len(answers) == 1:
            return answers[0]
        aligned_mnc = np.zeros((len(answers), len(answers[0]), len(self.classes)), np.float32)
        for aligned_nc, columns, answer in zip(aligned_mnc, self._columns, answers, strict=True):
            aligned_nc[:, columns] = answer
        return fuse(aligned_mnc, self.fusion)

    def in_batches(
        self, work: Callable[[Sequence[Item]], Sequence[Result] | np.ndarray], items: Iterable[Item]
    ) -> Iterator[Result]:
        """`work` reads a batch and calls this ensemble. Each core has a batch of its own, and so never waits."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with full_precision(self.device):
                for results in map_ahead(work, items, threads, self._batch):
                    yield from results
        finally:
            torch.set_num_threads(threads)

    def _ask(self, member: Classifier, pixels_nhwc: np.ndarray) -> np.ndarray:
        def run(count: int) -> np.ndarray:
            parts = torch.from_numpy(pixels_nhwc).split(count)
            return torch.cat([member(part.to(self.device)) for part in parts]).cpu().numpy()

        with self._turn, torch.inference_mode():
            return self._at_once.attempt(run)


def _cpu_batch(classifier: Classifier) -> int:
    least = CPU_BATCH_WITH_TOP if classifier.network.multi_scale else 1
    return max(least, CPU_BATCH_PIXELS // classifier.card.image_size**2)
