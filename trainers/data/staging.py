"""Hands a prepared dataset to machines that share no disk with this one."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from trainers.data.cache import Entry, require_space
from trainers.data.census import Census
from trainers.data.pixels import PIXELS
from trainers.data.prepared import CENSUS, FOLDER_NAME, MANIFEST, Dataset, open_dataset
from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.store import Store, open_store
from trainers.terminal import say

# The census goes last: where it is, the rest is.
FILES = (PIXELS, MANIFEST, CENSUS)


def is_prepared(address: str) -> bool:
    return bool(FOLDER_NAME.fullmatch(Path(address).name))


def stage_dataset(dataset: Dataset, store: Store) -> str:
    """The address of the dataset in `store`, where it is uploaded unless it is there already."""
    staged = store / dataset.folder.name
    if not set(FILES) <= set(staged.names()):
        say(f"Uploading {dataset.census.name} to {staged.uri}")
        for name in FILES:
            staged.upload(name, dataset.folder / name)
    return staged.uri


def fetch_dataset(address: str) -> Dataset:
    """A prepared folder as it is, or this machine's one copy of a staged dataset."""
    if not address.startswith("s3://"):
        return open_dataset(typed_path(address).absolute())
    dataset = open_dataset(Entry("datasets", Path(address).name, address).built(partial(_download, address)))
    # The submitter's path means nothing here. The address is what can be prepared again.
    return replace(dataset, census=dataset.census.model_copy(update={"source": address}))


def _download(address: str, folder: Path) -> None:
    staged = open_store(address)
    try:
        census = Census.model_validate_json(staged.read(CENSUS))
        require_space(census.images * census.image_size**2 * 3, f"Fetching {census.name}")
        say(f"Fetching {census.name} from {address}")
        for name in FILES:
            staged.download(name, folder / name)
    except FileNotFoundError:
        raise UserError(f"There is no whole dataset at {address}. Submit the original again.") from None
