from contextlib import nullcontext

import mlflow
import pytest

from deploy import places
from deploy.settings import RunSettings
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from trainers.errors import UserError
from trainers.store import open_store


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Connecting sets these, and monkeypatch restores only what it has set itself.
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_S3_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.setenv(name, "")
    yield
    mlflow.set_tracking_uri(None)


def on_a_cluster_of(nodes, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    monkeypatch.setattr(places, "ray_session", nullcontext)
    monkeypatch.setattr(Capacity, "measure", lambda settings: Capacity(nodes, settings))


@pytest.mark.parametrize("tracking", ["", "sqlite:////srv/mlflow.db", "file:///srv/mlruns", "mlruns"])
def test_a_job_may_not_record_its_runs_in_a_file(tracking, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking)
    with pytest.raises(UserError, match=r"lost with it\. Set MLFLOW_TRACKING_URI"):
        places.find_places(RunSettings(), for_job=True)
    assert list(tmp_path.iterdir()) == []


def test_a_job_may_not_keep_checkpoints_or_models_on_disk():
    with pytest.raises(UserError, match="Give --storage s3://"):
        places.check_storage(open_store("cutcurve-runs"), for_job=True)
    with pytest.raises(UserError, match="Name a new experiment"):
        places.check_artifacts("/srv/mlruns/1", for_job=True)
    places.check_artifacts("mlflow-artifacts:/1", for_job=True)


def test_a_mistyped_bucket_is_not_kept_by_a_new_experiment(bucket):
    with pytest.raises(UserError, match="there is no bucket"):
        places.find_places(RunSettings(storage=f"s3://{bucket}x/runs"), for_job=False)
    found = places.find_places(RunSettings(storage=f"s3://{bucket}/runs"), for_job=False)
    assert found.experiment.artifact_location == f"s3://{bucket}/runs/artifacts"


def test_several_nodes_need_s3(monkeypatch):
    on_a_cluster_of((Slot(0), Slot(4)), monkeypatch)
    with pytest.raises(UserError, match="share no disk"):
        places.check_cluster(RunSettings(), open_store("cutcurve-runs"), "s3://bucket/artifacts")


def test_what_stays_on_a_single_node_is_announced(monkeypatch, capsys):
    on_a_cluster_of((Slot(4),), monkeypatch)
    places.check_cluster(RunSettings(), open_store("cutcurve-runs"), "/srv/mlruns/1")
    told = capsys.readouterr().err
    assert all(place in told for place in ("mlflow.db", "/srv/mlruns/1", "cutcurve-runs"))


def test_nothing_is_announced_when_all_is_kept_elsewhere(monkeypatch, capsys):
    on_a_cluster_of((Slot(0), Slot(4)), monkeypatch)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "https://mlflow.invalid")
    places.check_cluster(RunSettings(), open_store("s3://bucket/runs"), "s3://bucket/artifacts")
    assert capsys.readouterr().err == ""
