import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from tests.trainers.data.photos import column, photo, photos, prepare, write
from trainers.data import fingerprints, pixels
from trainers.data.cache import entries
from trainers.data.decoding import decode_image
from trainers.errors import UserError

PREPARE = """
import os, signal, sys
from trainers.data import pixels
from tests.trainers.data.photos import prepare

decode = pixels.decode_image
def decode_or_die(path, *framing):
    if path.name == sys.argv[2]:
        os.kill(os.getpid(), signal.SIGKILL)
    return decode(path, *framing)
pixels.decode_image = decode_or_die
print(prepare(sys.argv[1]).folder)
"""


@pytest.fixture
def decoded(monkeypatch):
    paths = []
    monkeypatch.setattr(
        pixels, "decode_image", lambda path, *framing: paths.append(path) or decode_image(path, *framing)
    )
    return paths


def start(root, fatal=""):
    command = [sys.executable, "-c", PREPARE, root, fatal]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_true_to_the_files(dataset, root):
    stored = dataset.splits().train.pixels[dataset.manifest["row"].to_numpy()]
    assert np.array_equal(stored, [decode_image(root / path, 32) for path in dataset.manifest["path"]])


def test_a_second_run_reads_and_decodes_nothing_even_with_another_seed(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(fingerprints, "CLOCK_TICK_NS", 0)
    first = prepare(write(tmp_path, photos("oat", "rye") | {"oat/bad.jpg": b"bad"}))
    assert len(decoded) == 21
    monkeypatch.setattr(fingerprints, "_hash_content", pytest.fail)
    second = prepare(tmp_path, seed=1)
    assert len(decoded) == 21
    assert (first.folder / "pixels.u8").samefile(second.folder / "pixels.u8")


def test_a_changed_file_alone_is_decoded_though_its_size_and_time_are_the_same(
    tmp_path, decoded, monkeypatch
):
    monkeypatch.setattr(fingerprints, "CLOCK_TICK_NS", 0)
    path = tmp_path / "oat/x.bmp"
    before = prepare(write(tmp_path, photos("oat", "rye") | {"oat/x.bmp": photo("old", "BMP")}))
    status = path.stat()
    path.write_bytes(photo("new", "BMP"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = prepare(tmp_path)
    assert decoded[21:] == [path]
    assert after.census.digest != before.census.digest
    assert column(after, "split") == column(before, "split")
    assert_true_to_the_files(after, tmp_path)


def test_a_file_that_changes_during_the_build_leaves_no_cache(tmp_path, monkeypatch):
    def overwrite(path, *framing):
        path.write_bytes(photo("other", "BMP"))
        return decode_image(path, *framing)

    monkeypatch.setattr(pixels, "decode_image", overwrite)
    with pytest.raises(UserError, match="changed while"):
        prepare(write(tmp_path, photos("oat", "rye")))
    assert entries("pixels") == []


def test_a_kill_and_then_two_runs_at_once_give_one_good_cache(tmp_path):
    write(tmp_path, photos("oat", "rye", each=100))
    killed = start(tmp_path, fatal="50.png")
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert [entry.folder.exists() for entry in entries("pixels")] == [False]

    outputs = [run.communicate() for run in [start(tmp_path), start(tmp_path)]]
    dataset = prepare(tmp_path)
    assert [out.strip() for out, _ in outputs] == [str(dataset.folder)] * 2
    assert sum("Decoding" in progress for _, progress in outputs) == 1
    assert_true_to_the_files(dataset, tmp_path)


def test_disk_need_is_checked_before_decoding(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(UserError, match=r"needs 61.4 kB .* 1.0 kB is free.*CUTCURVE_CACHE"):
        prepare(write(tmp_path, photos("oat", "rye")))
    assert decoded == []


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CUTCURVE_CACHE", f"{os.devnull}/cache")
    with pytest.raises(UserError, match="Cannot write to the cache"):
        prepare(write(tmp_path, photos("oat", "rye")))


def test_clearing_the_cache_does_not_disturb_a_reader(tmp_path):
    train = prepare(write(tmp_path, photos("oat", "rye"))).splits().train
    before = train.read(np.arange(4))
    assert all(entry.remove() for entry in entries())
    assert np.array_equal(train.read(np.arange(4)), before)
