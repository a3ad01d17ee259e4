"""One run's work, in a form that can be sent to any worker."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from botocore.exceptions import BotoCoreError, ClientError

from selector.probing import probe
from selector.records import Candidate, Record
from selector.run_store import RunStore
from selector.settings import SelectSettings
from selector.slots import Slot
from selector.training import train_in_full
from selector.workbench import Notice, Report, Workbench
from trainers.data.material import Material
from trainers.data.staging import fetch_dataset
from trainers.errors import UserError
from trainers.workers import PeerLost

OUTAGES = (OSError, BotoCoreError, ClientError, UserError)
"""A full disk says nothing about a depth. These halt the run, which can be resumed, and fail no candidate."""
WORKER_FAULTS = (PeerLost, torch.AcceleratorError, torch.OutOfMemoryError)
"""These end the worker, and the trial goes on in a new one."""


class Halt(Record):
    cause: str


@dataclass(frozen=True)
class Job:
    settings: SelectSettings
    candidates: tuple[Candidate, ...]
    dataset: str
    """The address of the prepared dataset. Any other sets in the settings are prepared ones too."""
    store: RunStore
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    """May hold S3 keys. Here, unlike in Ray's runtime environment, they reach no log."""

    def standing(self, candidate: Candidate) -> Candidate | Halt:
        os.environ.update(self.environment)
        try:
            return self.store.latest(candidate)
        except OUTAGES as error:
            return Halt(cause=str(error))

    def work(self, candidate: Candidate, slot: Slot) -> Iterator[Report | Halt]:
        """The candidate's next stage, its probe or its full training, from wherever the store says it stands."""
        os.environ.update(self.environment)
        torch.set_num_threads(slot.cpus)
        try:
            try:
                yield from self.next_stage(self.store.latest(candidate), slot)
            except (*OUTAGES, *WORKER_FAULTS):
                raise
            except Exception as error:
                yield self.fail(candidate, f"{type(error).__name__}: {error}")
        except OUTAGES as error:
            yield Halt(cause=str(error))

    def fail(self, candidate: Candidate, cause: str) -> Candidate:
        return self.store.commit(self.store.latest(candidate).changed(failure=cause))

    def next_stage(self, candidate: Candidate, slot: Slot) -> Iterator[Report]:
        if candidate.finished:
            yield candidate
            return
        splits = Material(fetch_dataset(self.dataset), self.settings).splits()
        bench = Workbench(self.settings, splits, self.store, slot)
        if candidate.probe:
            stage = train_in_full(bench, candidate)
        elif self.settings.probe == "shared":
            stage = probe(bench, [each for each in self.candidates if each.depth <= candidate.depth], True)
        else:
            stage = probe(bench, [candidate], with_untrained=candidate.depth == self.candidates[-1].depth)
        for report in stage:
            while bench.notices:
                yield Notice(name=candidate.name, text=bench.notices.pop(0))
            yield report
