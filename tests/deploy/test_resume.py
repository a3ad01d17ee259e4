"""One run, broken at every stage in turn, ends as an unbroken one does."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

from tests.commands import CUTCURVE, children, cutcurve, cutcurve_json, store_in
from tests.servers import running, wait_until


def test_a_run_killed_at_every_stage_ends_as_an_unbroken_one(tmp_path, finished):
    photos = shutil.copytree(finished.photos, tmp_path / "photos")

    def records():
        return [json.loads(path.read_text()) for path in tmp_path.glob("cutcurve-runs/runs/*/*/record.json")]

    @contextmanager
    def killed_after(*arguments, when):
        with running([*CUTCURVE, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: when(records()) or process.poll() is not None, "the stage")
            assert process.poll() is None, process.stderr.read()
            yield process

    with killed_after("select", photos, *finished.options[1:], when=len) as process:
        os.killpg(process.pid, signal.SIGSTOP)
        (run_id,) = (path.name for path in tmp_path.glob("cutcurve-runs/runs/*"))
        assert "still going" in cutcurve("resume", run_id, cwd=tmp_path, status=2).stderr
    with killed_after("resume", run_id, when=lambda stored: len(stored) == 3) as process:
        # At the barrier, and the driver alone.
        process.kill()
        process.wait()
    with killed_after(
        "resume", run_id, when=lambda stored: any(len(each["epochs"]) > 2 for each in stored)
    ) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        assert f"cutcurve resume {run_id}" in process.stderr.read()
    client = store_in(tmp_path)
    assert {run.info.status for run in (client.get_run(run_id), *children(client, run_id).values())} == {
        "KILLED"
    }

    moved = next(photos.glob("*/0.png")).rename(tmp_path / "0.png")
    assert "has changed" in cutcurve("resume", run_id, cwd=tmp_path, status=2).stderr
    shutil.copytree(finished.photos, photos, dirs_exist_ok=True)
    moved.unlink()

    def is_logging_the_model(_):
        return client.search_logged_models(["1"])

    with killed_after("resume", run_id, when=is_logging_the_model):
        pass
    result = cutcurve_json("resume", run_id, cwd=tmp_path)

    assert result["run_id"] == run_id
    assert [model.status for model in client.search_logged_models(["1"])] == ["READY"]
    assert {run.info.status for run in (client.get_run(run_id), *children(client, run_id).values())} == {
        "FINISHED"
    }
    finished.assert_equalled_by(client, run_id)
