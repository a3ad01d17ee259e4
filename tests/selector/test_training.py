import errno
from pathlib import Path

import pytest
import torch

from selector.probing import probe
from selector.records import Candidate
from selector.settings import SelectSettings
from selector.training import train_in_full
from tests.benches import last, make_bench
from trainers.errors import UserError


def start(folder, recipe="modern"):
    settings = SelectSettings(image_size=32, depths=(1,), epochs=5, probe_images=2, recipe=recipe)
    bench, candidates = make_bench(folder, settings)
    return bench, last(probe(bench, candidates, False))


def results(record):
    return [(epoch.train_loss, epoch.validation) for epoch in record.epochs], record.test


@pytest.mark.parametrize("recipe", ["modern", "paper"])
def test_stopping_after_every_epoch_changes_nothing(tmp_path, recipe):
    bench, record = start(tmp_path / "unbroken", recipe)
    unbroken = last(train_in_full(bench, record))
    again, record = start(tmp_path / "broken", recipe)
    while not (record := again.store.latest(record)).trained:
        next(report for report in train_in_full(again, record) if isinstance(report, Candidate))
    assert results(record) == results(unbroken)
    torch.testing.assert_close(
        again.store.weights(record, 5), bench.store.weights(unbroken, 5), rtol=0, atol=0
    )
    assert record.epochs[-1].train_loss < record.epochs[0].train_loss


def test_old_checkpoints_are_pruned(tmp_path):
    bench, record = start(tmp_path)
    record = last(train_in_full(bench, record))
    best, folder = f"weights-{record.best.number:04d}", tmp_path / "depth-01"
    assert {path.stem for path in folder.iterdir()} == {
        "record",
        "evidence",
        "test",
        "probe",
        best,
        "weights-0005",
        "optimiser-0005",
    }
    bench.store.keep_only_milestones([record])
    assert {path.stem for path in folder.iterdir()} == {"record", "evidence", "test", "probe", best}


@pytest.mark.parametrize("writes_that_fit", [3, 4, 5])
def test_a_full_disk_leaves_the_last_whole_checkpoint(tmp_path, monkeypatch, writes_that_fit):
    bench, record = start(tmp_path)
    write_bytes, writes = Path.write_bytes, []

    def filling(path, content):
        writes.append(path)
        if len(writes) > writes_that_fit:
            write_bytes(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        with pytest.raises(OSError, match="No space"):
            last(train_in_full(bench, record))
    assert not list(tmp_path.rglob(".*"))
    assert len(bench.store.latest(record).epochs) == 2
    assert last(train_in_full(bench, bench.store.latest(record))).trained


def test_a_newer_format_is_refused_by_name(tmp_path):
    bench, record = start(tmp_path)
    for name, old, new in (
        ("record.json", b'"format": 1', b'"format": 9'),
        ("probe.safetensors", b'format":"1', b'format":"9'),
    ):
        path = tmp_path / "depth-01" / name
        path.write_bytes(path.read_bytes().replace(old, new))
    for read in (lambda: bench.store.latest(record), lambda: bench.store.weights(record, 1)):
        with pytest.raises(UserError, match="format 9"):
            read()
