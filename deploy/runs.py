"""Starting a run, and resuming one: the same, with the plan read instead of made."""

from mlflow import MlflowException

from deploy.addresses import tracking_uri, without_password
from deploy.census import show_census
from deploy.conduct import carry_out
from deploy.lease import lease
from deploy.places import (
    check_artifacts,
    check_cluster,
    check_storage,
    find_places,
    open_tracking,
)
from deploy.plan import PLAN, Plan
from deploy.settings import RunSettings
from deploy.stopwatch import Stopwatch
from deploy.summary import Summary
from deploy.tracking.parents import STATE_TAG, never_left_running, open_parent
from deploy.tracking.runs import TrackedRun
from selector.run_store import RunStore
from selector.tuning.cluster import is_submitted
from trainers.data.dataset import Dataset, prepare_dataset
from trainers.data.material import Material
from trainers.errors import UserError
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
        return carry_out(plan, material, parent, store, stopwatch)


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
            return carry_out(plan, material, parent, store, stopwatch)
