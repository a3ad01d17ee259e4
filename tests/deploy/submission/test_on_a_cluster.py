"""Real jobs on a real cluster, with a team server and MinIO, through a key with the nodes' least rights."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

import psutil
import pytest
import torch

from benchmarks.drawn_organs import make_flora, write_set
from tests.cluster import BIN
from tests.commands import COLOURS, CUTCURVE, PROJECT, children, cutcurve, history
from tests.servers import running, wait_until
from trainers.models.families import Shape, build_network
from trainers.store import open_store

PHOTOS, EPOCHS = "my photos; $HOME", 25
PASSWORD = secrets.token_hex()
SMALL = {"image_size": 32, "epochs": EPOCHS, "probe_images": 3}
OPTIONS = [f"--{name}={value}" for name, value in SMALL.items()]
PREDICT = """
import json, sys, pathlib, mlflow.pyfunc, pandas
photos = pandas.DataFrame({"image": [pathlib.Path(name).read_bytes() for name in sys.argv[2:]]})
print(json.dumps(mlflow.pyfunc.load_model(sys.argv[1]).predict(photos)["label"].tolist()))
"""


@dataclass
class Survivor:
    """A run that lost a node."""

    run_id: str
    winner: str
    output: str
    log: str


def mlflow_run(**parameters):
    options = [word for name, value in (SMALL | parameters).items() for word in ("-P", f"{name}={value}")]
    return [BIN / "mlflow", "run", PROJECT, "--env-manager=local", *options]


def ray_job_submit(*arguments, variables):
    options = ["--working-dir", PROJECT, "--runtime-env-json", json.dumps({"env_vars": variables})]
    command = [BIN / "ray", "job", "submit", *options, "--", "python", "-m", "deploy", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def run_id_in(log, process):
    def told():
        assert process.poll() is None, log.read_text()
        return re.search(r"^Run (\w{32})$", log.read_text(), re.MULTILINE)

    return wait_until(told, "the run to begin")[1]


def losing_a_node(team, command, busy_nodes, **options):
    """Kills a node that is training the one winner, after its third epoch."""
    team.cluster.ensure_two_workers()
    log = team.laptop / "log.txt"
    streams = {"stdout": subprocess.PIPE, "text": True}
    with (
        log.open("w") as errors,
        running(command, cwd=team.laptop, stderr=errors, **streams, **options) as run,
    ):
        run_id = run_id_in(log, run)
        files = open_store(team.tracking.get_run(run_id).data.tags["cutcurve.state"])

        def furthest():
            assert run.poll() is None, log.read_text()
            records = [name for name in files.names() if name.endswith("record.json")]
            counts = [(len(json.loads(files.read(name))["epochs"]), name.split("/")[0]) for name in records]
            return max(counts, default=(0, None))

        def training_nodes():
            nodes = [node for node in team.cluster.workers if trains_on(node)]
            return nodes if len(nodes) == busy_nodes else None

        wait_until(lambda: furthest()[0] >= 3, "the winner to train", 240)
        wait_until(training_nodes, f"{busy_nodes} nodes to be training", 20)[0].kill()
        epochs, winner = furthest()
        output, _ = run.communicate(timeout=300)
    assert run.returncode == 0, log.read_text()
    assert "Traceback" not in log.read_text()
    assert f"{winner} lost its worker" in log.read_text()
    assert epochs < EPOCHS, "the node was lost too late to matter"
    return Survivor(run_id, winner, output, log.read_text())


def trains_on(node):
    """Ray puts what a worker is doing into its title."""
    for process in node.processes():
        with suppress(psutil.Error):
            if re.match(r"ray::(\w+\.train|RayTrainWorker)", " ".join(process.cmdline())):
                return True
    return False


def assert_every_epoch_logged_once(team, survivor):
    runs = children(team.tracking, survivor.run_id)
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    for key in ("train_loss", "validation_accuracy"):
        steps = [step for step, _ in history(team.tracking, runs[survivor.winner], key)]
        assert steps == list(range(1, EPOCHS + 1))


@pytest.fixture(scope="module")
def submitted(team):
    options = [*OPTIONS, "--depths=1,2,3", "--winners=1", "--strict", "--cpus-per-trial=2", "--json"]
    tracking = os.environ["MLFLOW_TRACKING_URI"].replace("://", f"://botanist:{PASSWORD}@")
    command = [*CUTCURVE, "submit", PHOTOS, *options]
    return losing_a_node(team, command, busy_nodes=1, env=os.environ | {"MLFLOW_TRACKING_URI": tracking})


def test_a_lost_nodes_trial_goes_on_elsewhere(team, submitted):
    assert_every_epoch_logged_once(team, submitted)
    # Ray's wording depends on whether it misses the worker or its node first.
    assert re.search(r"lost its worker: \w+ \w+", submitted.log), submitted.log
    summary = json.loads(submitted.output)
    assert summary["run_id"] == submitted.run_id
    assert sorted(each["status"] for each in summary["candidates"]) == ["stopped", "stopped", "trained"]


def test_the_champion_loads_from_s3_in_a_fresh_process(team, submitted, tmp_path):
    model_id = json.loads(submitted.output)["model_uri"].removeprefix("models:/")
    location = team.tracking.get_logged_model(model_id).artifact_location
    assert location.startswith(team.storage)
    photos = [team.laptop / PHOTOS / label / "0.png" for label in COLOURS]
    labels = subprocess.check_output([sys.executable, "-c", PREDICT, location, *photos], cwd=tmp_path)
    assert json.loads(labels) == list(COLOURS)


def test_the_dataset_is_staged_by_its_digest_and_each_node_fetches_it_once(team, submitted):
    digest = team.tracking.get_run(submitted.run_id).data.params["dataset_digest"]
    for node in team.cluster.nodes[:3]:
        [copy] = node.cache.glob("*/datasets/[!.]*")
        assert copy.name.startswith(digest)
    for node in team.cluster.nodes[1:3]:
        logs = node.folder.glob("session_2*/logs/worker-*.err")
        assert sum(log.read_text().count("Fetching") for log in logs) == 1


def test_only_code_is_shipped(team, submitted):
    unpacked = team.cluster.nodes[0].folder / "session_latest" / "runtime_resources"
    shipped = {path.name for path in unpacked.glob("py_modules_files/*/*")}
    assert shipped == {"deploy", "selector", "trainers"}


def test_no_secret_is_on_a_nodes_disk_in_rays_records_or_in_mlflow(team, submitted):
    places = {"log": submitted.log.encode(), "jobs": json.dumps(team.cluster.jobs()).encode()}
    for folder in (team.cluster.root, team.server):
        places |= {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    bucket = open_store(team.storage)
    places |= {name: bucket.read(name) for name in bucket.names()}
    assert any(str(place).endswith("raylet.out") for place in places)
    for secret in (os.environ["AWS_SECRET_ACCESS_KEY"], os.environ["AWS_SESSION_TOKEN"], PASSWORD):
        assert [place for place, content in places.items() if secret.encode() in content] == []


def test_a_server_that_may_be_on_the_head_node_is_pointed_out(submitted):
    assert "Only on this node's disk: runs (if the MLflow server on localhost" in submitted.log


def test_two_workers_train_one_winner_and_outlive_one_of_them(team):
    """Through `mlflow run`, on a node of the cluster."""
    command = mlflow_run(dataset=team.laptop / PHOTOS, depths=1, workers=2)
    survivor = losing_a_node(
        team, command, busy_nodes=2, env=os.environ | {"RAY_ADDRESS": team.cluster.address}
    )
    assert_every_epoch_logged_once(team, survivor)
    assert team.tracking.get_run(survivor.run_id).data.metrics["test_accuracy"] > 0.8


def test_hgo_trains_on_two_workers_with_its_side_sets_and_weights_from_the_submitters_disk(team):
    team.cluster.ensure_two_workers()
    flora, narrow = make_flora(3, 0), Shape(width=0.125)
    write_set(team.laptop / "web", flora, 4, 0, wrong_labels=0.2)
    write_set(team.laptop / "trusted", flora, 10, 0)
    write_set(team.laptop / "organs", make_flora(2, 1), 4, 0)
    torch.save(build_network("vgg16", 5, 2, shape=narrow).state_dict(), team.laptop / "start.pth")
    options = [
        "--model=hgo",
        "--depths=1",
        "--width=0.125",
        "--image-size=32",
        "--epochs=4",
        "--probe-images=2",
    ]
    beside = ["--noisy-data=web", "--organ-data=organs", "--pretrained=start.pth", "--workers=2", "--json"]
    summary = json.loads(cutcurve("submit", "trusted", *options, *beside, cwd=team.laptop).stdout)
    assert "noisy photos train too" in " ".join(summary["verdict"])
    run = children(team.tracking, summary["run_id"])["depth-01"]
    assert [step for step, _ in history(team.tracking, run, "species/train_loss")] == [4]


def test_a_job_outlives_ctrl_c_and_can_be_stopped_and_resumed(team):
    """Begun by `mlflow run`, away from the cluster, and resumed by plain `ray job submit`."""
    log = team.laptop / "log.txt"
    command = mlflow_run(dataset=team.laptop / PHOTOS, depths=1, epochs=2)
    with log.open("w") as errors, running(command, cwd=team.laptop, stderr=errors) as process:
        run_id = run_id_in(log, process)
        [submitter] = [each for each in psutil.Process(process.pid).children(True) if not each.children()]
        submitter.send_signal(signal.SIGINT)
        process.wait(60)
    job = re.search(r"Interrupted. The job goes on.\n.*\nStop it: +ray (job stop .*)", log.read_text())[
        1
    ].split()
    assert {each["status"] for each in team.cluster.jobs() if each["submission_id"] == job[-1]} == {"RUNNING"}
    subprocess.run([BIN / "ray", *job], check=True, capture_output=True)
    assert team.tracking.get_run(run_id).info.status == "KILLED"

    variables = team.spare_key | {
        name: os.environ[name] for name in ("MLFLOW_TRACKING_URI", "AWS_ENDPOINT_URL")
    }
    result = ray_job_submit("resume", run_id, variables=variables)
    assert result.returncode == 0, result.stdout
    run = team.tracking.get_run(run_id)
    assert (run.info.status, run.data.tags["mlflow.project.entryPoint"]) == ("FINISHED", "main")


def test_a_submitted_resume_prints_its_table_and_nothing_else_on_standard_output(team, submitted):
    table = cutcurve("submit", "resume", submitted.run_id, cwd=team.laptop).stdout
    assert table.split()[:2] == ["depth", "layers"]
    assert json.loads(submitted.output)["model_uri"] in table


def test_a_plain_ray_job_may_not_keep_its_results_on_the_head(team):
    result = ray_job_submit("resume", "0" * 32, variables={})
    assert result.returncode == 1
    assert "Error: A job's runs would be recorded in a file on the head node" in result.stdout


def test_impossible_resources_end_the_job_with_its_exit_status_before_a_run_is_made(team):
    arguments = [PHOTOS, *OPTIONS, "--gpus-per-trial=1", "--experiment=no-gpu", "--json"]
    result = cutcurve("submit", "audit", *arguments, cwd=team.laptop, status=2)
    assert "Ray can never supply 1 × (1 CPU, 1 GPU)" in result.stderr
    assert result.stdout == ""
    assert team.tracking.search_runs([team.tracking.get_experiment_by_name("no-gpu").experiment_id]) == []


@pytest.mark.parametrize(
    ("option", "variables", "message"),
    [
        ("--storage=s3://elsewhere/runs", {}, "Cannot use s3://elsewhere/runs"),
        ("--seed=0", {"AWS_SECRET_ACCESS_KEY": "mistyped"}, "refuses the key"),
        ("--seed=0", {"MLFLOW_TRACKING_URI": "http://127.0.0.1:9"}, "Check MLFLOW_TRACKING_URI"),
        ("--seed=0", {"RAY_AUTH_TOKEN": "mistyped"}, "Put the cluster's token in"),
        ("--address=http://127.0.0.1:9", {}, "No Ray cluster answers at http://127.0.0.1:9"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_submitted(team, option, variables, message):
    before = len(team.cluster.jobs())
    result = cutcurve("submit", PHOTOS, option, cwd=team.laptop, status=2, env=os.environ | variables)
    assert message in result.stderr
    assert len(team.cluster.jobs()) == before
