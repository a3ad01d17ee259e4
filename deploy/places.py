"""Where a run's records and files go. Checked before any training: that they can go there, and will last."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.utils.uri import is_local_uri

from deploy.addresses import tracking_uri
from deploy.settings import RunSettings
from deploy.tracking.server import connect, default_storage, find_experiment
from selector.ray_address import cluster_address
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import ray_session
from trainers.data.dataset import Dataset
from trainers.data.staging import stage_dataset
from trainers.errors import UserError
from trainers.s3 import S3Store, check_access
from trainers.store import Store, open_store
from trainers.terminal import say

S3_CURE = "Give --storage s3://BUCKET/PREFIX, or set CUTCURVE_STORAGE."
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Places:
    client: MlflowClient
    experiment: Experiment
    storage: Store


def find_places(settings: RunSettings, for_job: bool) -> Places:
    """`for_job`: the run is, or is to be, a submitted job, which may keep nothing on its own disk."""
    client = open_tracking(for_job)
    named = settings.storage or os.environ.get("CUTCURVE_STORAGE")
    if named:
        # Before a new experiment is made, since it would keep a mistyped bucket for good.
        check_storage(open_store(named), for_job)
    experiment = find_experiment(client, settings.experiment, named)
    storage = open_store(named or default_storage(experiment))
    if not named:
        check_storage(storage, for_job)
    check_artifacts(experiment.artifact_location, for_job)
    return Places(client, experiment, storage)


def open_tracking(for_job: bool) -> MlflowClient:
    if for_job and _is_a_file(tracking_uri()):
        raise UserError(
            "A job's runs would be recorded in a file on the head node, and lost with it. "
            "Set MLFLOW_TRACKING_URI to a server that the cluster can reach; `cutcurve team-server` starts one."
        )
    return connect()


def check_storage(storage: Store, for_job: bool) -> None:
    if isinstance(storage, S3Store):
        check_access(storage.uri, write=True)
    elif for_job:
        raise UserError(f"A job's checkpoints would be left on a node's disk, and lost with it. {S3_CURE}")
    else:
        try:
            storage.write(name := f".access-check-{os.getpid()}", b"")
            storage.delete(name)
        except OSError as error:
            raise UserError(
                f"Cannot write to {storage.uri}: {error.strerror}. Give another --storage."
            ) from None


def check_artifacts(location: str, for_job: bool) -> None:
    if location.startswith("s3://"):
        check_access(location, write=True)
    elif for_job and is_local_uri(location):
        raise UserError(
            f"This experiment keeps its artifacts in {location}, so a job's model would be left on the head node, "
            "and lost with it. Name a new experiment with --experiment, and it will keep them in S3."
        )


def check_cluster(settings: RunSettings, storage: Store, artifacts: str) -> None:
    """That the cluster, if one is named, can carry out the run. Says what would go when this node goes."""
    if not cluster_address():
        return
    with ray_session():
        capacity = Capacity.measure(settings)
    capacity.require_room()
    if len(capacity.nodes) > 1 and not isinstance(storage, S3Store):
        raise UserError(f"The cluster's nodes share no disk, so they cannot use {storage.uri}. {S3_CURE}")
    tracking = tracking_uri()
    at_risk = {
        f"runs ({tracking})": _is_a_file(tracking),
        "runs (if the MLflow server on localhost is no tunnel)": urlsplit(tracking).hostname in THIS_MACHINE,
        f"models ({artifacts})": is_local_uri(artifacts),
        f"checkpoints ({storage.uri})": not isinstance(storage, S3Store),
    }
    if kept_here := [what for what, is_here in at_risk.items() if is_here]:
        say(
            f"Only on this node's disk: {', '.join(kept_here)}. Copy them off before it is shut down.",
            "yellow",
        )


def stage(dataset: Dataset, storage: Store) -> str:
    return stage_dataset(dataset, storage / "datasets")


def dataset_for_workers(dataset: Dataset, run_files: Store) -> str:
    """A cluster's nodes share no disk, so for them the dataset goes beside the runs, in S3."""
    if cluster_address() and isinstance(run_files, S3Store):
        return stage(dataset, open_store(run_files.uri.rsplit("/", 2)[0]))
    return str(dataset.folder)


def _is_a_file(tracking: str) -> bool:
    return urlsplit(tracking).scheme == "sqlite" or is_local_uri(tracking)
