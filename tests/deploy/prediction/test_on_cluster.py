import json
import os

import pytest

from deploy.prediction import on_cluster
from deploy.prediction.inputs import find_inputs
from tests.cluster import ray_cluster
from tests.commands import cutcurve
from tests.trainers.data.photos import photo, photos, write
from trainers.store import open_store


def test_nodes_that_share_no_disk_answer_as_this_machine_does(run, model, tmp_path, bucket, loopback_only):
    write(tmp_path, photos("set", each=140) | {"set/70-bad.png": b"no"})
    (tmp_path / "set/gone.png").symlink_to("nowhere")
    open_store(remote := f"s3://{bucket}/field").write("far.png", photo("far"))
    arguments = ["predict", model, "set", remote, "--json"]
    with ray_cluster(tmp_path) as cluster:
        environment = os.environ | {"RAY_ADDRESS": cluster.address, "RAY_AUTH_TOKEN": cluster.token}
        result = cutcurve(*arguments, cwd=tmp_path, env=environment)
        assert [job["type"] for job in cluster.jobs()] == ["DRIVER"]
    there, here = json.loads(result.stdout), run(*arguments)
    assert len(there) == 141
    for field in ("path", "label", "probability"):
        assert [entry[field] for entry in there] == pytest.approx([entry[field] for entry in here], abs=1e-5)
    told = [line for line in result.stderr.splitlines() if not line.startswith("Predicting: ")]
    assert told == run.stderr.splitlines()


def test_photos_are_sent_in_rounds_of_bounded_size(tmp_path, monkeypatch):
    files = photos("set", each=7)
    monkeypatch.setattr(on_cluster, "BLOCK_PHOTOS", 2)
    monkeypatch.setattr(on_cluster, "ROUND_BYTES", 3 * len(files["set/0.png"]))
    rounds = list(on_cluster._rounds(find_inputs([str(write(tmp_path, files))], 1, print)))
    assert [[len(block) for block in blocks] for blocks in rounds] == [[2, 2], [2, 1]]
    sent = [content for blocks in rounds for block in blocks for content in block["content"].to_pylist()]
    assert sent == list(files.values())


def test_a_dashboards_address_is_for_submit_alone(run, model, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:9")
    assert len(run("predict", model, write(tmp_path, photos("set", each=1)), "--json")) == 1
    assert "on this machine" in run.stderr
