"""A command's own run: opened, and closed however the command ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from deploy.addresses import without_password
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import TRACKING_FAILURES

STATE_TAG = "cutcurve.state"
"""Where a run that trains keeps its checkpoints."""


def open_parent(client: MlflowClient, experiment: str, name: str) -> TrackedRun:
    # Taken out of the environment, or Ray's workers would inherit the run.
    run_id = os.environ.pop("MLFLOW_RUN_ID", None) or client.create_run(experiment, run_name=name).info.run_id
    return TrackedRun(client, run_id)


def children_of(parent: TrackedRun) -> list[Run]:
    experiment = parent.client.get_run(parent.id).info.experiment_id
    return parent.client.search_runs([experiment], f"tags.`{MLFLOW_PARENT_RUN_ID}` = '{parent.id}'")


@contextmanager
def never_left_running(parent: TrackedRun) -> Iterator[None]:
    parent.client.update_run(parent.id, "RUNNING")
    try:
        yield
    except BaseException as error:
        ending = "FAILED" if isinstance(error, Exception) else "KILLED"
        # The error that ended the run matters more than one in saying so.
        with suppress(*TRACKING_FAILURES):
            for child in children_of(parent):
                if child.info.status == "RUNNING":
                    parent.client.set_terminated(child.info.run_id, ending)
            if ending == "FAILED":
                parent.tags({"failure": without_password(str(error))[:5000]})
            parent.client.set_terminated(parent.id, ending)
        raise
    parent.client.set_terminated(parent.id, "FINISHED")
