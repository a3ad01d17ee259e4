"""Each command as a user gives it, on a small and a large synthetic set that nothing was tuned on.

    python -m benchmarks.commands

It needs `minio` on PATH, and a system that allows a loopback-only network namespace.
"""

from tests.conftest import ISOLATED  # isort: skip - before any thread starts

import base64
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import boto3
import numpy as np
import requests
from PIL import Image

from benchmarks.drawn_organs import make_flora, write_set
from benchmarks.keeping import keep_record
from deploy import load_predictor
from tests.cluster import BIN, ray_cluster, team_server, wait_for_server
from tests.commands import PROJECT
from tests.network import free_port
from tests.servers import answers, running, s3_server, wait_until

SETS = {
    "small": {"classes": 3, "each": 20, "photo": (100, 80), "model": "shallow", "image_size": 40},
    "large": {"classes": 200, "each": 8, "photo": (1600, 1200), "model": "resnet34", "image_size": 80},
}
MOST_IN_A_REQUEST = 200


def draw(folder, classes, each, size):
    random = np.random.default_rng(0)
    for label in range(classes):
        (folder / f"class {label}").mkdir(parents=True)
        look = random.uniform(0, 255, (6, 8, 3))
        for number in range(each):
            coarse = Image.fromarray(random.normal(look, 30).clip(0, 255).astype(np.uint8))
            coarse.resize(size, Image.Resampling.NEAREST).save(folder / f"class {label}" / f"{number}.jpg")
    return folder


class Timings:
    def __init__(self, folder):
        self.folder, self.seconds = folder, {}

    def call(self, name, work, times=1):
        """The last time counts."""
        for _ in range(times):
            started = time.perf_counter()
            result = work()
            self.seconds[name] = round(time.perf_counter() - started, 3)
        print(name, self.seconds[name], flush=True)
        return result

    def command(self, name, *words, program="cutcurve", status=0):
        line = [BIN / program, *map(str, words)]
        result = self.call(
            name, partial(subprocess.run, line, cwd=self.folder, capture_output=True, text=True)
        )
        assert result.returncode == status, result.stderr
        return result.stdout


def checking(timed, photos, image_size):
    timed.command("--help", "--help")
    timed.command("A mistyped option", "select", photos, "--epoch=3", status=2)
    for name in ("check", "check, again"):
        timed.command(name, "check", photos, f"--image-size={image_size}")
    timed.command("cache list", "cache", "list")


def training(timed, photos, settings):
    options = [f"--{name}={value}" for name, value in settings.items()]
    selected = json.loads(timed.command("select", "select", photos, *options, "--json"))
    timed.seconds["select, by phase"] = selected["seconds"]
    timed.command("resume, when all is trained", "resume", selected["run_id"])
    timed.command("train", "train", photos, *options, "--depths=4")
    timed.command("audit", "audit", photos, *options)
    parameters = settings | {"dataset": photos, "storage": timed.folder / "state"}
    as_parameters = (f"-P{name}={value}" for name, value in parameters.items())
    timed.command("mlflow run", "run", PROJECT, "--env-manager=local", *as_parameters, program="mlflow")
    with s3_server(timed.folder / "s3") as endpoint, patch.dict(os.environ, AWS_ENDPOINT_URL=endpoint):
        boto3.Session().client("s3").create_bucket(Bucket="team")
        (server := timed.folder / "server").mkdir()
        with team_server("s3://team/cutcurve", server) as tracking, ray_cluster(photos) as cluster:
            wait_for_server(tracking)
            os.environ.update(MLFLOW_TRACKING_URI=tracking, RAY_AUTH_TOKEN=cluster.token)
            timed.command(
                "submit", "submit", photos, *options, "--cpus-per-trial=1", "--address", cluster.dashboard
            )
    return selected["model_uri"]


def challenging(timed, species, image_size):
    flora = make_flora(species, 0)
    sets = write_set(timed.folder / "trusted", flora, 8, 0), write_set(timed.folder / "web", flora, 4, 0, 0.2)
    options = ["--width=0.125", "--depth=3", "--stage-epochs=1,1,1", f"--image-size={image_size}"]
    timed.command("challenge", "challenge", *sets, *options)


def using(timed, photos, uri):
    files = sorted(photos.glob("*/*"))
    truth = "".join(f"{file},{file.parent.name}\n" for file in files)
    (timed.folder / "truth.csv").write_text(f"observation,species\n{truth}")
    timed.command("predict, one photo", "predict", uri, files[0])
    timed.command("predict, all", "predict", uri, photos, "--csv=all.csv", "--run-file=run.csv")
    timed.command("score", "score", "run.csv", "truth.csv")
    timed.command("evaluate", "evaluate", uri, photos)
    timed.command("diagnose", "diagnose", uri, photos)
    timed.command("export", "export", uri, "model.onnx")
    timed.command("export --int8", "export", uri, "int8.onnx", "--int8")
    with running([BIN / "cutcurve", "ui", "--no-browser", "--port", port := free_port()]):
        timed.call("ui", partial(wait_until, partial(answers, f"http://127.0.0.1:{port}/health"), "the UI"))
    predictor = timed.call("load_predictor, after imports", partial(load_predictor, uri), times=2)
    timed.call("Python, one photo", partial(predictor.probabilities, files[0]), times=3)
    timed.call("Python, all", partial(predictor.probabilities, files), times=2)
    serving(timed, files[:MOST_IN_A_REQUEST], uri)


def serving(timed, files, uri):
    address = f"http://127.0.0.1:{(port := free_port())}"
    records = [{"image": base64.b64encode(file.read_bytes()).decode()} for file in files]
    with running([BIN / "mlflow", "models", "serve", "-m", uri, "--env-manager=local", "--port", port]):
        timed.call("HTTP, start", partial(wait_until, partial(answers, f"{address}/ping"), "the server"))
        for name, some in (("HTTP, one photo", records[:1]), (f"HTTP, up to {MOST_IN_A_REQUEST}", records)):
            ask = partial(requests.post, f"{address}/invocations", json={"dataframe_records": some})
            timed.call(name, ask, times=3).raise_for_status()


def measure(folder, classes, each, photo, model, image_size):
    photos, timed = draw(folder / "photos", classes, each, photo), Timings(folder)
    os.environ.update(
        CUTCURVE_CACHE=str(folder / "cache"), MLFLOW_TRACKING_URI=f"sqlite:///{folder}/mlflow.db"
    )
    checking(timed, photos, image_size)
    uri = training(timed, photos, {"model": model, "depths": "2,3,4", "image_size": image_size, "epochs": 2})
    using(timed, photos, uri)
    challenging(timed, min(classes, 30), image_size)
    return timed.seconds


if __name__ == "__main__":
    assert ISOLATED, "the cluster would listen on the network"
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    results = {}
    for name, sizes in SETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            results[name] = sizes | {"seconds": measure(Path(scratch), **sizes)}
    keep_record("commands", results)
