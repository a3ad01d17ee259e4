"""One winner on several workers, through Ray Train. The loop is the same; it finds its peers by itself."""

import tempfile
import threading
from functools import partial

import ray
import torch
from ray.train import RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from selector.job import Halt, Job
from selector.ledger import Ledger
from selector.records import Candidate
from selector.tuning.capacity import Slot
from trainers.loop import place_among_workers


def train_together(ledger: Ledger, candidate: Candidate, slot: Slot) -> None:
    """Returns when the candidate is finished, or when a worker is lost and it must be started again."""
    reports = Queue(actor_options={"num_cpus": 0, "label_selector": _this_node()})
    scaling = ScalingConfig(
        num_workers=ledger.job.settings.workers,
        use_gpu=bool(slot.gpus),
        resources_per_worker=slot.as_resources(),
    )
    with tempfile.TemporaryDirectory(prefix="cutcurve-train-") as scratch:
        trainer = TorchTrainer(
            partial(_work, ledger.job, candidate, slot.cpus, reports),
            scaling_config=scaling,
            run_config=RunConfig(storage_path=scratch),
        )

        def fit() -> None:
            ending: Exception | None = None
            try:
                trainer.fit()
            except Exception as error:
                ending = error
            reports.put(str(ending or "").strip().rpartition("\n")[2])

        threading.Thread(target=fit, daemon=True).start()
        while not isinstance(report := reports.get(), str):
            ledger.take(report)
    ledger.catch_up(candidate)
    if not ledger.records[candidate.name].finished:
        ledger.worker_died(candidate, report)


def _work(job: Job, candidate: Candidate, threads: int, reports: Queue) -> None:
    torch.set_num_threads(threads)
    for report in job.work(candidate):
        if place_among_workers()[0] == 0 or isinstance(report, Halt):
            reports.put(report)


def _this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
