"""The tracking store, its experiment, and where a run's files will go."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from unittest.mock import patch

import mlflow
from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Experiment
from sqlalchemy.exc import SQLAlchemyError

from deploy.addresses import sqlite_file, tracking_uri, without_password
from trainers.errors import RunFailed, UserError
from trainers.s3 import share_endpoint

TRACKING_FAILURES = (MlflowException, SQLAlchemyError, OSError)
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}


def connect(for_writing: bool = True) -> MlflowClient:
    """Fails within seconds on a wrong address. Later calls wait out an outage."""
    uri = tracking_uri()
    if for_writing:
        share_endpoint()
    elif (file := sqlite_file(uri)) and not file.exists():
        raise UserError(
            f"There is no MLflow store at {file}. Go to the folder that you ran in, or set MLFLOW_TRACKING_URI."
        )
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    # MLflow would print a link to each run, with any password that the address holds.
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    mlflow.set_tracking_uri(uri)
    try:
        with patch.dict(os.environ, IMPATIENT), _one_at_a_time(uri) if for_writing else nullcontext():
            client = MlflowClient(uri)
            client.search_experiments(max_results=1)
    except (*TRACKING_FAILURES, ImportError) as error:
        raise UserError(
            f"Cannot use the MLflow store at {without_password(uri)}. Check MLFLOW_TRACKING_URI. ({cause_of(error)})"
        ) from None
    return client


@contextmanager
def failing_as(what: str = "The results could not be logged") -> Iterator[None]:
    try:
        yield
    except TRACKING_FAILURES as error:
        raise RunFailed(f"{what}: {without_password(str(error))}.") from error


def cause_of(error: Exception) -> str:
    return without_password(str(error)).strip().partition("\n")[0][:300].rstrip(".")


def _one_at_a_time(uri: str) -> AbstractContextManager[object]:
    """Two runs that both find an SQLite store empty would both create its tables."""
    return FileLock(f"{file}.lock") if (file := sqlite_file(uri)) else nullcontext()


def find_experiment(client: MlflowClient, name: str | None, storage: str | None) -> Experiment:
    """That of the run which `mlflow run` made, or else the named one, which is created if it is new."""
    if launched := os.environ.get("MLFLOW_RUN_ID"):
        own = client.get_experiment(client.get_run(launched).info.experiment_id)
        if name and name != own.name:
            raise UserError(
                "`mlflow run` chooses the experiment. Give it --experiment-name, not -P experiment."
            )
        return own
    if not name and (number := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        return client.get_experiment(number)
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or "cutcurve"
    artifacts = f"{storage.rstrip('/')}/artifacts" if storage and storage.startswith("s3://") else None
    if not client.get_experiment_by_name(name):
        try:
            # The tag opens the UI on its table of runs, and not on its pages for language models.
            client.create_experiment(name, artifacts, {"mlflow.experimentKind": "custom_model_development"})
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise UserError(f"Cannot create the experiment {name!r}: {error.message}") from None
    experiment = client.get_experiment_by_name(name)
    if not experiment or experiment.lifecycle_stage != "active":
        raise UserError(f"The experiment {name!r} is deleted. Restore it, or give another with --experiment.")
    return experiment


def default_storage(experiment: Experiment) -> str:
    artifacts = experiment.artifact_location.rstrip("/")
    return f"{artifacts}/cutcurve" if artifacts.startswith("s3://") else "cutcurve-runs"
