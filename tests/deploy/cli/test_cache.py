import json

import pytest
from click.testing import CliRunner

from deploy.cli.cache import cache
from tests.trainers.data.photos import own_cache, photos, prepare, write  # noqa: F401
from trainers.data.cache import Entry, cache_root, entries
from trainers.errors import UserError
from trainers.paths import kernels_folder


def run(*words):
    return CliRunner().invoke(cache, words, catch_exceptions=False)


def test_the_cache_is_listed_and_cleared_but_splits_are_remembered(tmp_path):
    for name in "ab":
        prepare(write(tmp_path / name, photos(f"{name}1", f"{name}2")), image_size=64)
    write(cache_root(), {"not ours.txt": "kept"})
    listed = json.loads(run("list", "--json").stdout)["datasets"]
    assert [dataset["source"] for dataset in listed] == [str(tmp_path / "a"), str(tmp_path / "b")]
    assert all(1 < dataset["bytes"] / (20 * 64 * 64 * 3) < 1.2 for dataset in listed)

    run("clear", "a")
    assert [entry.origin for entry in entries("pixels")] == [str(tmp_path / "b")]
    write(kernels_folder(), {"damaged.nbi": ""})
    run("clear")
    assert not kernels_folder().exists()
    assert [entry.kind for entry in entries()] == ["splits"] * 2
    run("clear", "--forget-splits")
    assert entries() == []
    assert (cache_root() / "not ours.txt").exists()
    with pytest.raises(UserError, match="Nothing is cached for a"):
        run("clear", "a")


def test_what_another_run_is_writing_is_left():
    with Entry("sources", "busy", "a set").updating() as folder:
        assert "another run is writing" in run("clear").stderr
        assert folder.exists()


def test_a_name_that_two_datasets_share_clears_neither():
    for origin in ("/may/photos", "/june/photos"):
        Entry("splits", origin[1], origin).built(lambda folder: None)
    with pytest.raises(UserError, match="could be /june/photos or /may/photos"):
        run("clear", "photos", "--forget-splits")
    run("clear", "/may/photos", "--forget-splits")
    assert [entry.origin for entry in entries()] == ["/june/photos"]
