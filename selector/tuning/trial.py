"""A Tune trial: one candidate's work, handed to Tune a report at a time."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import torch
from ray import tune
from ray.tune.progress_reporter import TrialProgressCallback

from selector.job import Halt, Job
from selector.records import Candidate
from selector.slots import Slot
from selector.workbench import Report

Config = dict[str, Any]
METRIC = "best_validation_accuracy"


class CandidateTrial(tune.Trainable):
    """Keeps no state for Tune to save: wherever it starts, it goes on from the run's own store."""

    def setup(self, config: Config, **given: Any) -> None:
        self._job: Job = given["job"]
        self._candidate_for: Callable[[Config], Candidate] = given["candidate_for"]
        self.reset_config(config)

    def reset_config(self, new_config: Config) -> bool:
        self._candidate = self._candidate_for(new_config)
        self._reports: Iterator[Report | Halt] | None = None
        torch.cuda.empty_cache()
        return True

    def step(self) -> dict[str, Any]:
        if self._reports is None:
            # The scheduler sees where the candidate stands before any work starts, and may pause it.
            self._reports = iter(())
            report: Report | Halt | None = self._job.standing(self._candidate)
        elif (report := next(self._reports, None)) is None:
            self._reports = self._job.work(self._candidate, Slot.granted(self.trial_resources))
            report = next(self._reports)
        trained = isinstance(report, Candidate) and report.trained
        return {"report": report, METRIC: report.best.validation.accuracy if trained else 0.0}  # type: ignore[union-attr]


class Silence(TrialProgressCallback):
    """Takes the place of Tune's own, which prints of stopped trials at any verbosity."""

    def _print(self, *_: Any) -> None:
        pass


def run_trials(
    job: Job, candidate_for: Callable[[Config], Candidate], space: Config, slot: Slot, **tuning: Any
) -> None:
    # It would print a traceback for each lost worker, of which the ledger tells in a line.
    logging.getLogger("ray.tune.execution.tune_controller").setLevel(logging.CRITICAL)
    trial = tune.with_parameters(CandidateTrial, job=job, candidate_for=candidate_for)
    with tempfile.TemporaryDirectory(prefix="cutcurve-tune-") as scratch:
        tune.Tuner(
            tune.with_resources(trial, tune.PlacementGroupFactory([slot.as_resources()])),
            param_space=space,
            tune_config=tune.TuneConfig(reuse_actors=True, **tuning),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[Silence()],
                # The ledger, which knows of progress between deaths, decides when to give up.
                failure_config=tune.FailureConfig(max_failures=-1),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
