"""Finds a model's files, and its run's dataset, through MLflow."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mlflow import MlflowClient, MlflowException
from mlflow.artifacts import load_dict
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from deploy.addresses import tracking_uri, without_password
from deploy.tracking.parents import STATE_TAG
from deploy.tracking.server import TRACKING_FAILURES, cause_of, connect
from trainers.errors import UserError
from trainers.s3 import FAILURES, share_endpoint
from trainers.terminal import say

RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/champion)?/?")


@contextmanager
def find_model(reference: str) -> Iterator[tuple[str, Callable[[str], bytes]]]:
    """The model's URI, and a function that reads one of its files."""
    uri = f"models:/{reference}" if reference.startswith("m-") else reference
    try:
        if not uri.startswith("file:"):
            client = connect(for_writing=False)
            uri = _model_of_run(client, run[1]) if (run := RUN.fullmatch(uri)) else uri
        with _s3_endpoint():
            # An alias is looked up once, here, so that all the files are one version's.
            files = get_artifact_repository(uri)
    except TRACKING_FAILURES as error:
        raise UserError(
            f"There is no model {reference} in {without_password(tracking_uri())} ({cause_of(error)}). "
            "Give a run id, models:/NAME@champion or models:/NAME/VERSION; `cutcurve ui` lists them."
        ) from None

    def read(name: str) -> bytes:
        try:
            return Path(files.download_artifacts(name, scratch)).read_bytes()
        except (MlflowException, *FAILURES) as error:
            if re.search(r"No such|404|RESOURCE_DOES_NOT_EXIST|ensure that the path is correct", str(error)):
                raise FileNotFoundError(name) from None
            raise OSError(cause_of(error)) from None

    with tempfile.TemporaryDirectory(prefix="cutcurve-model-") as scratch, _s3_endpoint():
        yield uri, read


def dataset_of_run(run_id: str | None) -> tuple[str, dict[str, Any]] | None:
    """Its source, and the run's settings. None if this store has no record of them."""
    try:
        run = connect(for_writing=False).get_run(run_id or "")
        if not (run.inputs and run.inputs.dataset_inputs):
            return None
        source = json.loads(run.inputs.dataset_inputs[0].dataset.source)["uri"]
        with _s3_endpoint():
            return source, load_dict(f"{run.info.artifact_uri}/settings.json")
    except (*TRACKING_FAILURES, *FAILURES, UserError):
        return None


@contextmanager
def _s3_endpoint() -> Iterator[None]:
    """For the block only: loading a model must not change where the caller's own S3 clients go."""
    with patch.dict(os.environ):
        share_endpoint()
        yield


def _model_of_run(client: MlflowClient, run_id: str) -> str:
    run = client.get_run(run_id)
    parent = client.get_parent_run(run_id) or run
    if "model_uri" not in parent.data.tags:
        if STATE_TAG not in parent.data.tags:
            raise UserError(
                f"Run {run_id} has no model of cutcurve's. Give the id of a run that trained one."
            )
        raise UserError(
            f"Run {run_id} has no model yet. Wait for it to end, or go on with: cutcurve resume {parent.info.run_id}"
        )
    if parent is not run and "champion" not in run.data.tags:
        say(f"Run {run_id} is {run.info.run_name}, which keeps no model. Using its selection's champion.")
    return parent.data.tags["model_uri"]
