"""A planned run, carried on from wherever it stands to its model and its report."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from deploy.finished import FinishedRun
from deploy.places import dataset_for_workers
from deploy.plan import Plan
from deploy.progress import Narrator
from deploy.stopwatch import Stopwatch
from deploy.summary import Summary
from deploy.time_left import TimeLeft
from deploy.tracking.champion import log_champion
from deploy.tracking.conclusion import log_conclusion
from deploy.tracking.registry import register_champion
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import failing_as
from deploy.tracking.tracker import Tracker
from selector.job import Job
from selector.ledger import Ledger
from selector.outcome import Outcome
from selector.run_store import RunStore
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import is_submitted, ray_session, worker_environment
from selector.tuning.rounds import run_rounds
from trainers.data.material import Material
from trainers.errors import RunFailed
from trainers.terminal import say


def carry_out(
    plan: Plan, material: Material, parent: TrackedRun, store: RunStore, stopwatch: Stopwatch
) -> Summary:
    say(f"Run {parent.id}")
    side_sets = {name: dataset_for_workers(each, store.files) for name, each in material.side_sets.items()}
    settings, address = (
        plan.settings.model_copy(update=side_sets),
        dataset_for_workers(material.dataset, store.files),
    )
    job = Job(settings, plan.candidates, address, store, worker_environment())
    ledger = Ledger(job, plan.rule)
    tracker = Tracker(parent, plan, material.dataset, ledger)
    with _resumable(parent.id):
        with closing(tracker):
            if ledger.decision.waiting_for or plan.settings.search_trials:
                _train(ledger, tracker, stopwatch)
        with failing_as():
            tracker.catch_up()
            if ledger.decision.champion is not None:
                return _conclude(plan, material, ledger, tracker, stopwatch)
    causes = dict.fromkeys(each.failure for each in ledger.candidates if each.failure)
    raise RunFailed("Every candidate failed. " + " ".join(causes))


@contextmanager
def _resumable(run_id: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        command = "submit resume" if is_submitted() else "resume"
        error.add_note(f"To go on from the last epoch: cutcurve {command} {run_id}")
        raise


def _train(ledger: Ledger, tracker: Tracker, stopwatch: Stopwatch) -> None:
    def time_the_probes(_: object) -> None:
        if len(ledger.decision.rounds) > 1 and "probe" not in stopwatch.seconds:
            stopwatch.end("probe")

    tracker()
    # No other thread may run while Ray shuts down.
    with ray_session(), closing(tracker):
        capacity = Capacity.measure(ledger.job.settings)
        capacity.require_room()
        stopwatch.end("start")
        narrator = Narrator(ledger, TimeLeft(ledger, capacity))
        ledger.listeners += [tracker, narrator, time_the_probes]
        with narrator.showing():
            run_rounds(ledger, capacity)
        stopwatch.end("train")


def _conclude(
    plan: Plan, material: Material, ledger: Ledger, tracker: Tracker, stopwatch: Stopwatch
) -> Summary:
    outcome = Outcome(ledger.candidates, ledger.searched, plan.rule, ledger.decision)
    finished = FinishedRun(plan, material, outcome, ledger.job.store)
    model_uri = log_champion(tracker.parent, finished)
    registration = register_champion(tracker.parent, finished, model_uri)
    stopwatch.end("log")
    summary = Summary.of(finished, tracker.parent.id, model_uri, stopwatch.seconds, registration)
    log_conclusion(tracker, finished, summary)
    finished.store.keep_only_milestones(list(ledger.records.values()))
    stopwatch.end("report")
    return summary.changed(seconds=stopwatch.seconds)
