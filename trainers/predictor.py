"""The fast way from photos to probabilities: one model, or several that answer as one."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import cache
from operator import length_hint
from threading import Barrier, Lock
from typing import TypeVar, cast

import numpy as np
import torch

from trainers.classifier import Classifier
from trainers.data.decoding import Photo, UnreadableImage, decode_image
from trainers.data.framing import Framing
from trainers.devices import best_device, full_precision
from trainers.ensemble import Fusion, fuse, join_cards
from trainers.inference import for_inference
from trainers.lookahead import map_ahead
from trainers.memory import ImagesAtOnce
from trainers.terminal import say

Item = TypeVar("Item")
Result = TypeVar("Result")
Source = Photo | UnreadableImage
"""A photo, or why it could not be had."""
Answer = np.ndarray | UnreadableImage

CPU_BATCH_PIXELS = 224**2
"""So few that a batch's features stay in a core's cache from one layer to the next."""
CPU_BATCH_WITH_TOP = 8
"""A fully connected top is bound by reading its weights, which a batch does only once."""
GPU_BATCH = 64

_gpu_turn = Lock()


class Predictor:
    def __init__(self, classifiers: Sequence[Classifier], fusion: Fusion = "average") -> None:
        self._classifiers = classifiers
        self.card, self._columns = join_cards(classifiers)
        self.fusion, self.device = fusion, best_device()
        self.framings = list(dict.fromkeys(each.card.framing for each in classifiers))
        self._members = [for_inference(each, self.device) for each in classifiers]
        self._batch = GPU_BATCH if self.device.type == "cuda" else max(map(_cpu_batch, classifiers))
        self._at_once = ImagesAtOnce(self._batch, say)

    def __reduce__(self) -> tuple[type, tuple]:
        """Packed weights cannot be pickled, and may not suit the machine that they are sent to."""
        return type(self), (self._classifiers, self.fusion)

    def probabilities(self, photos: Photo | Iterable[Photo]) -> np.ndarray:
        """A row for each photo, also for a lone one. Several threads may call it."""
        lone = isinstance(photos, Photo | bytearray) or not isinstance(photos, Iterable)
        listed = cast(list[Photo], [photos]) if lone else list(cast(Iterable[Photo], photos))
        rows = np.empty((len(listed), len(self.card.classes)), np.float32)
        with closing(self.answers(listed)) as answers:
            for at, answer in enumerate(answers):
                if isinstance(answer, UnreadableImage):
                    name = f"Image {at + 1}" if isinstance(listed[at], bytes) else str(listed[at])
                    raise UnreadableImage(f"{name} is unusable: {answer}.")
                rows[at] = answer
        return rows

    def answers(self, sources: Iterable[Source]) -> Generator[Answer, None, None]:
        """One for each source, in order, for a stream of any length."""
        return self.in_batches(self._answer_batch, sources)

    def __call__(self, pixels: Mapping[Framing, np.ndarray]) -> np.ndarray:
        """From the same photos in each framing to their probabilities. A model gives 0 to a class that it lacks."""
        answers = [self._ask(member, pixels[member.card.framing]) for member in self._members]
        if len(answers) == 1:
            return answers[0]
        aligned_mnc = np.zeros((len(answers), len(answers[0]), len(self.card.classes)), np.float32)
        for aligned_nc, columns, answer in zip(aligned_mnc, self._columns, answers, strict=True):
            aligned_nc[:, columns] = answer
        return fuse(aligned_mnc, self.fusion)

    def in_batches(
        self, work: Callable[[Sequence[Item]], Sequence[Result] | np.ndarray], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """`work` reads a batch and calls this predictor. Each core has a batch of its own, and so never waits."""
        threads, count = torch.get_num_threads(), length_hint(items)
        if count == 1:  # It gets all the cores.
            yield from work(list(items))
            return
        batch = min(self._batch, -(-count // threads) or self._batch)
        for results in map_ahead(work, items, threads, batch, _one_core_each(threads, os.getpid())):
            yield from results

    def _answer_batch(self, sources: Sequence[Source]) -> list[Answer]:
        photos = [self._decode(source) for source in sources]
        readable = [photo for photo in photos if isinstance(photo, tuple)]
        pixels = dict(zip(self.framings, map(np.stack, zip(*readable, strict=True)), strict=False))
        rows = iter(self(pixels) if readable else ())
        return [next(rows) if isinstance(photo, tuple) else photo for photo in photos]

    def _decode(self, source: Source) -> tuple[np.ndarray, ...] | UnreadableImage:
        if isinstance(source, UnreadableImage):
            return source
        try:
            return tuple(decode_image(source, framing.side, framing.resize) for framing in self.framings)
        except UnreadableImage as error:
            return error

    def _ask(self, member: Classifier, pixels_nhwc: np.ndarray) -> np.ndarray:
        def run(count: int) -> np.ndarray:
            parts = torch.from_numpy(pixels_nhwc).split(count)
            return torch.cat([member(part.to(self.device)) for part in parts]).cpu().numpy()

        turn = _gpu_turn if self.device.type == "cuda" else nullcontext()
        with turn, full_precision(self.device), torch.inference_mode():
            return self._at_once.attempt(run)


@cache
def _one_core_each(threads: int, process: int) -> ThreadPoolExecutor:
    """Threads in which torch starts no more. They do not survive a fork, so each process has its own."""
    pool, all_started = ThreadPoolExecutor(threads), Barrier(threads)

    def confine(_: int) -> None:
        torch.get_num_threads()  # A thread's first call takes over the process's default.
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(confine, range(threads)))
    torch.set_num_threads(threads)  # They have changed that default too.
    return pool


def _cpu_batch(classifier: Classifier) -> int:
    least = CPU_BATCH_WITH_TOP if classifier.network.multi_scale else 1
    return max(least, CPU_BATCH_PIXELS // classifier.card.image_size**2)
