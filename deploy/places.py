"""Checks, before any training, that a run's files can go where they are meant to, and will not be lost there."""

import os

from selector.run_store import RunStore
from selector.tuning.cluster import cluster_address
from trainers.data.dataset import Dataset
from trainers.data.staging import stage_dataset
from trainers.errors import UserError
from trainers.s3 import S3Store, check_access
from trainers.store import Store, open_store


def check_places(storage: Store, artifacts: str) -> None:
    for place in (storage.uri, artifacts):
        if place.startswith("s3://"):
            check_access(place, write=True)
    if not isinstance(storage, S3Store):
        try:
            storage.write(name := f".access-check-{os.getpid()}", b"")
            storage.delete(name)
        except OSError as error:
            raise UserError(
                f"Cannot write to {storage.uri}: {error.strerror}. Give another --storage."
            ) from None


def dataset_for_workers(dataset: Dataset, store: RunStore) -> str:
    """A cluster's nodes share no disk, so for them the dataset goes beside the runs, in S3."""
    if cluster_address() and isinstance(store.files, S3Store):
        return stage_dataset(dataset, open_store(store.files.uri.rsplit("/", 2)[0]) / "datasets")
    return str(dataset.folder)
