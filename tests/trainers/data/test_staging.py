from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.trainers.data.photos import photos, prepare, write
from trainers.data.staging import fetch_dataset, stage_dataset
from trainers.errors import UserError
from trainers.s3 import S3Store


@pytest.fixture
def dataset(tmp_path):
    return prepare(write(tmp_path / "set", photos("oat", "rye")))


def test_a_dataset_is_uploaded_once_and_fetched_once_by_a_node(
    dataset, bucket, tmp_path, monkeypatch, capsys
):
    store = S3Store(f"s3://{bucket}/datasets")
    address = stage_dataset(dataset, store)
    assert address.startswith(f"{store.uri}/{dataset.census.digest}-32px")
    assert stage_dataset(dataset, store) == address

    monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path / "node"))
    with ThreadPoolExecutor(4) as trials:
        assert len({fetched.folder for fetched in trials.map(fetch_dataset, [address] * 4)}) == 1
    fetched = prepare(address)
    progress = capsys.readouterr().err
    assert (progress.count("Uploading"), progress.count("Fetching")) == (1, 1)
    assert fetched.folder.is_relative_to(tmp_path / "node")
    assert (fetched.folder / "pixels.u8").read_bytes() == (dataset.folder / "pixels.u8").read_bytes()
    assert (fetched.census.digest, fetched.census.source) == (dataset.census.digest, address)
    assert stage_dataset(fetched, store) == address


def test_a_half_staged_dataset_is_refused_and_then_completed(dataset, bucket, tmp_path, monkeypatch):
    store = S3Store(f"s3://{bucket}")
    address = stage_dataset(dataset, store)
    S3Store(address).delete("pixels.u8")
    monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path / "node"))
    with pytest.raises(UserError, match="no whole dataset"):
        fetch_dataset(address)
    assert fetch_dataset(stage_dataset(dataset, store)).manifest.equals(dataset.manifest)


def test_a_prepared_folder_is_opened_as_it_is_but_only_at_its_size(dataset):
    assert fetch_dataset(str(dataset.folder)) == dataset
    with pytest.raises(UserError, match="prepared at 32 px, not at 64 px"):
        prepare(dataset.folder, image_size=64)
