"""A run from start to end. Resuming is the same, with the plan read instead of made."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from mlflow import MlflowException

from deploy.addresses import tracking_uri, without_password
from deploy.census import show_census
from deploy.finished import FinishedRun
from deploy.lease import lease
from deploy.places import (
    check_artifacts,
    check_cluster,
    check_storage,
    dataset_for_workers,
    find_places,
    open_tracking,
)
from deploy.plan import PLAN, Plan
from deploy.progress import Narrator
from deploy.settings import RunSettings
from deploy.stopwatch import Stopwatch
from deploy.summary import Summary
from deploy.time_left import TimeLeft
from deploy.tracking.champion import log_champion
from deploy.tracking.conclusion import log_conclusion
from deploy.tracking.registry import register_champion
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import TRACKING_FAILURES
from deploy.tracking.tracker import STATE_TAG, Tracker, never_left_running, open_parent
from selector.job import Job
from selector.ledger import Ledger
from selector.outcome import Outcome
from selector.run_store import RunStore
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import is_submitted, ray_session, worker_environment
from selector.tuning.rounds import run_rounds
from trainers.data.dataset import Dataset, prepare_dataset
from trainers.data.material import Material
from trainers.errors import RunFailed, UserError
from trainers.models.pretrained import load_pretrained
from trainers.store import open_store
from trainers.terminal import say


def start_run(dataset: Dataset, settings: RunSettings, audit: bool, stopwatch: Stopwatch) -> Summary:
    show_census(dataset, by_class=False)
    material = Material(dataset, settings)
    plan = Plan.make(material, settings, audit)
    for note in material.notes():
        say(note)
    for each in plan.left_out:
        say(f"Depth {each.depth} is left out: {each.reason}.")
    places = find_places(settings, is_submitted())
    check_cluster(settings, places.storage, places.experiment.artifact_location)
    # Fetched once, here: workers may not reach the hub or the file, and a resumed run needs neither.
    pretrained = load_pretrained(settings, plan.candidates[-1].depth)

    parent = open_parent(
        places.client, places.experiment.experiment_id, f"{plan.command} {dataset.census.name}"
    )
    store = RunStore(places.storage / "runs" / parent.id)
    with never_left_running(parent), lease(store, resuming=False):
        if pretrained:
            store.commit_pretrained(pretrained)
        store.write(PLAN, plan)
        parent.tags({STATE_TAG: store.files.uri})
        return _carry_out(plan, material, parent, store, stopwatch)


def resume_run(run_id: str, stopwatch: Stopwatch) -> Summary:
    client = open_tracking(is_submitted())
    try:
        run = client.get_run(run_id)
        # A child's id will do.
        run = client.get_parent_run(run_id) or run
    except MlflowException:
        raise UserError(
            f"There is no run {run_id} in {without_password(tracking_uri())}. "
            "Go to the folder that you ran in, or set MLFLOW_TRACKING_URI."
        ) from None
    if STATE_TAG not in run.data.tags:
        raise UserError(f"Run {run_id} stored nothing to resume from. Start it again.")
    parent, store = TrackedRun(client, run.info.run_id), RunStore(open_store(run.data.tags[STATE_TAG]))
    check_storage(store.files, is_submitted())
    check_artifacts(run.info.artifact_uri, is_submitted())
    try:
        plan = store.read(PLAN, Plan)
    except FileNotFoundError:
        raise UserError(
            f"The run's checkpoints are no longer in {store.files.uri}. Put them back there."
        ) from None
    check_cluster(plan.settings, store.files, run.info.artifact_uri)
    with lease(store, resuming=True):
        material = Material(prepare_dataset(plan.source, plan.settings), plan.settings)
        if material.digest != plan.digest:
            sources = " or ".join(each.census.source for each in material.sets)
            raise UserError(
                f"{sources} has changed since the run began, in its photos, labels or split. "
                "Put it back as it was, or start a new run."
            )
        stopwatch.end("data")
        with never_left_running(parent):
            return _carry_out(plan, material, parent, store, stopwatch)


def _carry_out(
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
        try:
            tracker.catch_up()
            if ledger.decision.champion is not None:
                return _conclude(plan, material, ledger, tracker, stopwatch)
        except TRACKING_FAILURES as error:
            raise RunFailed(f"The results could not be logged: {without_password(str(error))}.") from error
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
    return summary
