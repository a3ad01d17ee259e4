"""Whole runs, on real Ray and MLflow."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.commands import COLOURS, children, cutcurve, cutcurve_json, history, store_in

PREDICT = """
import sys, mlflow, pandas, pathlib
mlflow.set_tracking_uri(sys.argv[1])
model = mlflow.pyfunc.load_model(sys.argv[2])
photos = pandas.DataFrame({"image": [pathlib.Path(path).read_bytes() for path in sys.argv[3:]]})
print(model.predict(photos).assign(size=model.metadata.metadata["image_size"]).to_json(orient="records"))
"""


def artifacts(client, run_id, folder=None):
    return {file.path for file in client.list_artifacts(run_id, folder)}


def test_mlflow_has_a_child_for_each_candidate_made_for_comparing(finished):
    client = finished.client
    parent, runs = client.get_run(finished.run_id), children(client, finished.run_id)
    assert {run.info.status for run in (parent, *runs.values())} == {"FINISHED"}
    assert sorted(run.data.tags["status"] for run in runs.values()) == ["stopped", "trained", "trained"]
    for run in runs.values():
        epochs = 20 if run.data.tags["status"] == "trained" else 1
        layers = int(run.data.params["layers"])
        lengths = {
            "train_loss": epochs,
            "validation_accuracy": epochs,
            "cut_curve": layers - 1,
            "difference_curve": layers - 2,
        }
        for key, length in lengths.items():
            assert [step for step, _ in history(client, run, key)] == list(range(1, length + 1))
        assert run.inputs.dataset_inputs[0].dataset.digest == parent.data.params["dataset_digest"]
        assert {"curves.png", "ssim_matrix.png", "maps.png"} <= artifacts(client, run.info.run_id)
        assert ("test_accuracy" in run.data.metrics) == ("champion" in run.data.tags)
    assert sorted(run.data.metrics["score"] for run in runs.values()) == [1 / 3, 1 / 2, 1]
    assert {"report.html", "figures", "verdict.txt", "summary.json", "settings.json", "data"} <= artifacts(
        client, finished.run_id
    )


def test_the_terminal_gives_an_estimate_before_the_training_and_a_verdict_after(finished):
    places = [finished.output.index(words) for words in ("Estimated time left", "Training depths")]
    assert places == sorted(places)
    assert "Use depth" in finished.output
    assert "Warning" not in finished.output


def test_the_champion_names_photos_in_a_fresh_process(finished, tmp_path):
    uri = finished.client.get_run(finished.run_id).data.tags["model_uri"]
    photos = [finished.photos / label / "0.png" for label in COLOURS]
    output = subprocess.check_output(
        [sys.executable, "-c", PREDICT, finished.client.tracking_uri, uri, *photos], cwd=tmp_path
    )
    assert [(row["label"], row["size"]) for row in json.loads(output)] == [(label, 32) for label in COLOURS]


@pytest.fixture(scope="module")
def two_at_once(tmp_path_factory, photos):
    """In one new store: a run that diverges, and an audit with a shared probe and a search."""
    folder, small = (
        tmp_path_factory.mktemp("two"),
        [photos, "--image-size=32", "--epochs=3", "--probe-images=2"],
    )
    with ThreadPoolExecutor() as pool:
        doomed = pool.submit(
            cutcurve, "select", *small, "--depths=1,2", "--learning-rate=1e30", cwd=folder, status=1
        )
        options = [
            "--depths=1-4",
            "--max-parameters=3e5",
            "--probe=shared",
            "--winners=1",
            "--search-trials=3",
        ]
        audit = cutcurve_json("audit", *small, *options, cwd=folder)
    return folder, doomed.result(), audit


def test_if_every_probe_fails_the_run_fails_with_the_cause(two_at_once):
    folder, doomed, _ = two_at_once
    assert "Every candidate failed. FloatingPointError: Training diverged" in doomed.stderr
    client = store_in(folder)
    (parent,) = client.search_runs(["1"], "attributes.run_name LIKE 'select%'")
    assert {run.info.status for run in (parent, *children(client, parent.info.run_id).values())} == {"FAILED"}


def test_an_audit_trains_all_that_the_limit_admits_and_reports_regret(two_at_once):
    folder, _, audit = two_at_once
    rows = {row["depth"]: row for row in audit["candidates"]}
    assert {depth: row["status"] for depth, row in rows.items()} == dict.fromkeys((1, 2, 3), "trained")
    assert [each["depth"] for each in audit["left_out"]] == [4]
    assert (
        audit["regret"] == rows[audit["sweep_depth"]]["test_accuracy"] - rows[audit["depth"]]["test_accuracy"]
    )
    assert set(audit["seconds"]) == {"data", "start", "probe", "train", "log", "report"}
    assert "figures/accuracy_against_size.pdf" in artifacts(store_in(folder), audit["run_id"], "figures")


def test_each_search_trial_is_a_run_and_resuming_adds_none(two_at_once):
    folder, _, audit = two_at_once
    again = cutcurve_json("resume", audit["run_id"], cwd=folder)
    assert again | {"seconds": None} == audit | {"seconds": None}
    client = store_in(folder)
    trials = [run for name, run in children(client, audit["run_id"]).items() if "search" in name]
    for varied in ("learning_rate", "weight_decay", "recipe.colour"):
        assert len({run.data.params[varied] for run in trials}) == len(trials) == 3
    assert all(
        run.info.status == "FINISHED" and len(history(client, run, "train_loss")) == 3 for run in trials
    )
