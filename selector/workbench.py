"""What probing and full training share: a run's data on this device, and the ways to train and score on it."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import nn

from selector.records import Candidate, Epoch, Record, Scores
from selector.run_store import RunStore
from selector.settings import SelectSettings
from selector.slots import Slot
from trainers.data.batches import Batches
from trainers.data.labelled import Splits
from trainers.devices import CPU, best_device
from trainers.evaluation import Answers, evaluate
from trainers.loop import Step, Trainer, place_among_workers
from trainers.memory import ImagesAtOnce
from trainers.models.families import build_network
from trainers.models.network import Network
from trainers.recipes import Recipe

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
        self._at_once = ImagesAtOnce(settings.chosen_recipe().batch_size, self.notices.append)
        self._next_report = self.clock() + SECONDS_BETWEEN_REPORTS

    @cached_property
    def _train(self) -> Batches:
        return Batches(self.splits.train, self.device)

    @cached_property
    def _validation(self) -> Batches:
        return Batches(self.splits.validation, self.device)

    def network(self, depth: int) -> Network:
        return build_network(self.settings.model, depth, len(self.splits.classes), self.settings.seed)

    def trainer(self, model: nn.Module, recipe: Recipe) -> Trainer:
        return Trainer(model, self._train, recipe, self.settings.seed, self.settings.balance, self._at_once)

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

    def examine(self, model: nn.Module, number: int, lesson: Lesson) -> list[Epoch]:
        """The epoch's record, for each of the model's heads."""
        train_loss = lesson.last.mean_loss()
        heads = evaluate(model, self._validation, at_once=self._at_once)
        if not all(math.isfinite(loss) for loss in (train_loss, *(answers.loss for answers in heads))):
            raise FloatingPointError(f"Training diverged in epoch {number}: the loss is not finite.")
        return [
            Epoch(
                number=number,
                train_loss=train_loss,
                validation=_scores(answers),
                seconds=self.clock() - lesson.started,
                power=self._power,
                ended_at=time.time(),
                marks=np.where(answers.correct, b"1", b"0").tobytes().decode(),
            )
            for answers in heads
        ]

    def test(self, model: nn.Module) -> Scores:
        return _scores(evaluate(model, Batches(self.splits.test, self.device), True, self._at_once)[0])


def _scores(answers: Answers) -> Scores:
    return Scores(loss=answers.loss, accuracy=answers.accuracy, macro_f1=answers.macro_f1)
