"""One winner on several workers, through Ray Train. The loop is the same; it finds its peers by itself."""

import tempfile
import threading
from concurrent.futures import Future
from functools import partial

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from ray.train.v2._internal.exceptions import WorkerGroupStartupTimeoutError
from ray.util.queue import Queue

from selector.job import Halt, Job
from selector.ledger import Ledger
from selector.records import Candidate
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import nodes_lost
from trainers.workers import place_among_workers


def train_together(ledger: Ledger, candidate: Candidate) -> None:
    """Returns when the candidate is finished, or when it must be started again on the nodes that are left."""
    workers = ledger.job.settings.workers
    capacity = Capacity.measure(ledger.job.settings)
    capacity.require_room()
    slot = capacity.slot(workers)
    reports = Queue(actor_options={"num_cpus": 0, "label_selector": _this_node()})
    # Ray Train would wait for ever for a node that was lost just before it was measured.
    give_up_waiting = FailureConfig(controller_failure_limit=0)  # type: ignore[call-arg]
    with tempfile.TemporaryDirectory(prefix="cutcurve-train-") as scratch:
        trainer = TorchTrainer(
            partial(_work, ledger.job, candidate, slot, reports),
            scaling_config=ScalingConfig(
                num_workers=workers, use_gpu=bool(slot.gpus), resources_per_worker=slot.as_resources()
            ),
            run_config=RunConfig(storage_path=scratch, failure_config=give_up_waiting),
        )
        error = _fit(trainer, reports, ledger)
    ledger.catch_up(candidate)
    never_started = isinstance(getattr(error, "controller_failure", None), WorkerGroupStartupTimeoutError)
    if not ledger.records[candidate.name].finished and not never_started:
        ledger.worker_died(candidate, str(error).strip().rpartition("\n")[2], nodes_lost())


def _fit(trainer: TorchTrainer, reports: Queue, ledger: Ledger) -> Exception | None:
    """Trains in the background, so that this thread can enter the reports as they come."""
    ending: Future[Exception | None] = Future()

    def fit() -> None:
        try:
            trainer.fit()
            ending.set_result(None)
        except Exception as error:
            ending.set_result(error)
        reports.put(None)

    threading.Thread(target=fit, daemon=True).start()
    while (report := reports.get()) is not None:
        ledger.take(report)
    return ending.result()


def _work(job: Job, candidate: Candidate, slot: Slot, reports: Queue) -> None:
    for report in job.work(candidate, slot):
        if place_among_workers()[0] == 0 or isinstance(report, Halt):
            reports.put(report)
        if isinstance(report, Halt) or (isinstance(report, Candidate) and report.failure):
            raise RuntimeError("One worker has given up, so the others must not wait for it.")


def _this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
