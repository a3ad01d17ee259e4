"""Our Tune scheduler: it holds the probes at a barrier, and lets on only those that the decision names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ray.tune import PlacementGroupFactory
from ray.tune.execution.tune_controller import TuneController
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler

from selector.ledger import Ledger
from selector.records import Candidate
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import nodes_lost
from selector.tuning.trial import Config


class RecordingScheduler(FIFOScheduler):
    """Enters every report in the ledger, and ends a trial when its candidate is trained or has failed."""

    _supports_buffered_results = False

    def __init__(self, ledger: Ledger, candidate_for: Callable[[Config], Candidate]) -> None:
        super().__init__()
        self.ledger = ledger
        self._candidate_for = candidate_for
        self._error: Exception | None = None

    def __getstate__(self) -> dict[str, Any]:
        # Tune pickles its scheduler for a restore that we never use. The ledger's threads and keys stay here.
        return {}

    def on_trial_result(self, tune_controller: TuneController, trial: Trial, result: dict[str, Any]) -> str:
        try:
            self.ledger.take(result["report"])
        except Exception as error:
            # Raised here, Tune would wrap it. It is raised as it is when Tune next asks for a trial.
            self._error = error
            return self.NOOP
        return self.STOP if self.record_of(trial).finished else self.CONTINUE

    def on_trial_error(self, tune_controller: TuneController, trial: Trial) -> None:
        # `get_error` reads a copy of this file that Tune makes only later.
        cause = Path(trial.error_file).read_text().strip().splitlines()[-1]
        self.ledger.worker_died(self.record_of(trial), cause.strip(), nodes_lost())

    def choose_trial_to_run(self, tune_controller: TuneController) -> Trial | None:
        if self._error:
            raise self._error
        for trial in self.idle(tune_controller):
            if self.is_over(trial):
                tune_controller.stop_trial(trial)
        return self.choose_among(self.idle(tune_controller))

    def is_over(self, trial: Trial) -> bool:
        # A finished search trial still runs for a moment, since only a result tells Optuna how it did.
        return self.record_of(trial).failure is not None and bool(trial.num_failures)

    def choose_among(self, idle: list[Trial]) -> Trial | None:
        return idle[0] if idle else None

    def record_of(self, trial: Trial) -> Candidate:
        candidate = self._candidate_for(trial.config)
        return self.ledger.records.get(candidate.name, candidate)

    @staticmethod
    def idle(tune_controller: TuneController) -> list[Trial]:
        return [
            trial for trial in tune_controller.get_trials() if trial.status in (Trial.PAUSED, Trial.PENDING)
        ]


class ElbowScheduler(RecordingScheduler):
    """A trial that the current round does not need waits without a slot, so any number of slots will do.

    Losers are stopped only when all is decided, because the safety net may still call on them.
    """

    def __init__(
        self,
        ledger: Ledger,
        candidate_for: Callable[[Config], Candidate],
        capacity: Capacity,
        probes_only: bool,
    ) -> None:
        super().__init__(ledger, candidate_for)
        self._capacity, self._probes_only = capacity, probes_only
        self._has_lost_a_trial = False

    @property
    def wanted(self) -> tuple[int, ...]:
        decision = self.ledger.decision
        return () if self._probes_only and len(decision.rounds) > 1 else decision.waiting_for

    @property
    def is_done(self) -> bool:
        """With this session of Tune. Another must follow if a depth is still wanted."""
        return self._has_lost_a_trial or not self.wanted

    @property
    def slot(self) -> Slot:
        current = self.ledger.decision.rounds[-1]
        return self._capacity.slot(len(current.depths), probing=current.kind == "probe")

    def on_trial_add(self, tune_controller: TuneController, trial: Trial) -> None:
        if trial.config["depth"] not in self.wanted and not trial.num_failures:
            trial.init_local_path()
            trial.set_status(Trial.PAUSED)

    def on_trial_result(self, tune_controller: TuneController, trial: Trial, result: dict[str, Any]) -> str:
        action = super().on_trial_result(tune_controller, trial, result)
        if action == self.CONTINUE and not (
            trial.config["depth"] in self.wanted and self._has_its_slot(trial)
        ):
            tune_controller.pause_trial(trial, should_checkpoint=False)
            return self.NOOP
        return action

    def on_trial_error(self, tune_controller: TuneController, trial: Trial) -> None:
        # Tune never retries a trial whose worker died while it was being handed over.
        self._has_lost_a_trial |= trial.status == Trial.PENDING
        super().on_trial_error(tune_controller, trial)

    def is_over(self, trial: Trial) -> bool:
        return self.record_of(trial).finished or self.is_done

    def choose_among(self, idle: list[Trial]) -> Trial | None:
        wanted = [trial for trial in idle if trial.config["depth"] in self.wanted]
        trial = max(
            wanted, key=lambda trial: (trial.status == Trial.PAUSED, trial.config["depth"]), default=None
        )
        if trial and trial.status == Trial.PAUSED and not self._has_its_slot(trial):
            trial.update_resources(PlacementGroupFactory([self.slot.as_resources()]))
        return trial

    def _has_its_slot(self, trial: Trial) -> bool:
        return Slot.granted(trial.placement_group_factory) == self.slot
