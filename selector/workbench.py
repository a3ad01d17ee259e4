"""What probing and full training share: a run's data on this device, and the ways to train and score on it."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
from torch import nn

from selector.evidence import Evidence, gather_evidence, probe_images
from selector.records import Candidate, Epoch, Record, Scores
from selector.run_store import RunStore, Tensors
from selector.settings import SelectSettings
from selector.slots import Slot
from trainers.data.batches import Batches
from trainers.data.labelled import LabelledImages, Splits
from trainers.devices import CPU, best_device, placed_on
from trainers.evaluation import Answers, evaluate
from trainers.loop import Step, Trainer
from trainers.memory import ImagesAtOnce
from trainers.models.families import build_network
from trainers.models.network import Network
from trainers.models.pretrained import start_from
from trainers.recipes import Recipe
from trainers.scales import on_framed_images
from trainers.stages import FINAL, ORGAN, WHOLE
from trainers.workers import place_among_workers

SECONDS_BETWEEN_REPORTS = 3.0


class Progress(Record):
    """Sent every few seconds, since one epoch can take hours."""

    name: str
    epochs_done: float
    epochs_per_second: float


class Notice(Record):
    """Something that a worker has to tell the user."""

    name: str
    text: str


Report = Progress | Notice | Candidate


@dataclass(frozen=True)
class Lesson:
    """What came of one epoch's steps."""

    last: Step
    started: float


class Workbench:
    def __init__(
        self,
        settings: SelectSettings,
        splits: Splits,
        store: RunStore,
        slot: Slot,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.settings, self.splits, self.store, self.clock = settings, splits, store, clock
        self.device = best_device() if slot.gpus else CPU
        self._power = slot.power * place_among_workers()[1]
        self.notices: list[str] = []
        self.at_once = ImagesAtOnce(settings.chosen_recipe().batch_size, self.notices.append)
        self._next_report = self.clock() + SECONDS_BETWEEN_REPORTS
        self._on_device: dict[int, Batches] = {}

    def batches(self, images: LabelledImages) -> Batches:
        """Each split goes to the device once."""
        if id(images) not in self._on_device:
            self._on_device[id(images)] = Batches(images, self.device)
        return self._on_device[id(images)]

    def network(self, depth: int, weights: Tensors | None = None) -> Network:
        """With the given weights, or else as it is before its probe."""
        settings, shape = self.settings, self.settings.shape(len(self.splits.organs))
        network = build_network(settings.model, depth, len(self.splits.classes), settings.seed, shape)
        if weights:
            network.load_state_dict(weights)
        elif settings.starting_weights:
            start_from(network, self.store.pretrained())
        return placed_on(self.device, network)

    def part(self, network: Network, stage: str) -> nn.Module:
        """What a stage trains, ready for this run's images."""
        part = network.for_stage(stage, pretrained=bool(self.settings.starting_weights))
        return on_framed_images(part, network.multi_scale)

    def trainer(self, model: nn.Module, recipe: Recipe, stage: str = WHOLE) -> Trainer:
        images = self._splits_of(stage).train
        images = images.joined(self.splits.validation) if stage == FINAL else images
        return Trainer(
            model, self.batches(images), recipe, self.settings.seed, self.settings.balance, self.at_once
        )

    def look(self, network: Network) -> Evidence:
        images = probe_images(self.splits.validation, self.settings.probe_images, self.settings.seed)
        return gather_evidence(network, images, self.notices.append)

    def teach(
        self,
        name: str,
        trainer: Trainer,
        number: int,
        rate_at: Callable[[int, int], float],
        enough: Callable[[Step], bool] = lambda step: False,
    ) -> Generator[Progress, None, Lesson]:
        """Train for one epoch, or until `enough`, reporting on the way."""
        started = self.clock()
        for step in trainer.epoch(number, rate_at):
            now = self.clock()
            if step.number == 1:
                # The first step also prepares kernels, and says nothing about the pace.
                warm = now
            elif now > self._next_report or step.number == step.of:
                self._next_report = now + SECONDS_BETWEEN_REPORTS
                pace = (step.number - 1) / step.of / max(now - warm, 1e-6)
                done = max(number - 1, 0) + step.number / step.of
                yield Progress(name=name, epochs_done=done, epochs_per_second=pace)
            if enough(step):
                break
        return Lesson(step, started)

    def examine(self, model: nn.Module, number: int, lesson: Lesson, stage: str = WHOLE) -> list[Epoch]:
        """The epoch's record, for each of the model's heads."""
        train_loss = lesson.last.mean_loss()
        heads = evaluate(model, self.batches(self._splits_of(stage).validation), at_once=self.at_once)
        if not all(math.isfinite(loss) for loss in (train_loss, *(answers.loss for answers in heads))):
            raise FloatingPointError(f"Training diverged in epoch {number}: the loss is not finite.")
        return [
            Epoch(
                number=number,
                stage=stage,
                learning_rate=lesson.last.rate,
                train_loss=train_loss,
                validation=scores_of(answers),
                seconds=self.clock() - lesson.started,
                power=self._power,
                ended_at=time.time(),
                marks=np.where(answers.correct, b"1", b"0").tobytes().decode(),
            )
            for answers in heads
        ]

    def _splits_of(self, stage: str) -> Splits:
        return self.splits.by_organ if stage == ORGAN and self.splits.by_organ else self.splits


def scores_of(answers: Answers) -> Scores:
    return Scores(loss=answers.loss, accuracy=answers.accuracy, macro_f1=answers.macro_f1)
