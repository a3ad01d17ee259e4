"""A job whose candidates do as they are told, so that the scheduler can be tested on real Ray in seconds."""

import os
import threading
import time
import uuid
from dataclasses import dataclass, field

import torch

from selector.job import Job
from tests.records import probed, trained
from tests.servers import wait_until


@dataclass(frozen=True)
class ScriptedJob(Job):
    elbow: int | None = 27
    accuracies: dict = field(default_factory=dict)
    mishaps: dict = field(default_factory=dict)
    """By depth and stage."""

    def next_stage(self, candidate, slot):
        stage = "train" if candidate.probe else "probe"
        mishap = self.mishaps.get((candidate.depth, stage))
        first_try = (candidate.depth, stage) not in self.diary()
        self.store.files.write(f"diary/{len(self.diary()):03d} {candidate.depth} {stage} {uuid.uuid4()}", b"")
        self.store.files.write(f"workers/{stage} {os.getpid()}", b"")
        if mishap == "raise alone" and torch.distributed.get_rank():
            time.sleep(600)  # As if waiting for the other worker's gradients.
        if mishap in ("raise", "raise alone"):
            raise FloatingPointError("the loss is not finite")
        if mishap == "die when idle":
            wait_until(lambda: len(self.diary()) > 1, "the other worker to start")
        if mishap == "outlast the idle":
            wait_until(lambda: "dying" in self.store.files.names(), "the other worker's death")
            time.sleep(0.5)
        if mishap == "disk full":
            raise OSError(28, "No space left on device")
        if mishap == "die" or (mishap == "die once" and first_try):
            os._exit(1)
        if stage == "train":
            self.store.files.write(f"threads/{candidate.depth} {torch.get_num_threads()}", b"")
            yield self.store.commit(trained(candidate, self.accuracies.get(candidate.depth, 0.9)))
            return
        # After one epoch, accuracy favours the deepest.
        record = self.store.commit(probed(candidate.depth, self.elbow, accuracy=candidate.depth / 20))
        if mishap == "die when idle":
            threading.Timer(1.5, lambda: (self.store.files.write("dying", b""), os._exit(1))).start()
        if mishap == "die after":
            os._exit(1)
        yield record

    def diary(self):
        return [(int(name.split()[1]), name.split()[2]) for name in (self.store.files / "diary").names()]
