"""Each command and call as a user makes it, on a small and a larger synthetic set that nothing was tuned on.

python -m benchmarks.commands
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import requests
from PIL import Image

from deploy import load_classifier
from tests.network import free_port
from tests.servers import answers, running, wait_until

BIN, PROJECT = Path(sys.executable).parent, Path(__file__).parents[1]
SETS = {
    "small": {"classes": 3, "each": 20, "photo": (100, 80), "model": "shallow", "depth": 3, "image_size": 40},
    "large": {
        "classes": 200,
        "each": 8,
        "photo": (1600, 1200),
        "model": "resnet34",
        "depth": 4,
        "image_size": 80,
    },
}


def draw(folder, classes, each, size):
    random = np.random.default_rng(0)
    for label in range(classes):
        (folder / f"class {label}").mkdir(parents=True)
        look = random.uniform(0, 255, (6, 8, 3))
        for number in range(each):
            coarse = Image.fromarray(random.normal(look, 30).clip(0, 255).astype(np.uint8))
            coarse.resize(size, Image.Resampling.NEAREST).save(folder / f"class {label}" / f"{number}.jpg")
    return folder


def measure(folder, classes, each, photo, model, depth, image_size):
    photos, seconds = draw(folder / "photos", classes, each, photo), {}
    one = photos / "class 0" / "0.jpg"
    os.environ.update(
        CUTCURVE_CACHE=str(folder / "cache"), MLFLOW_TRACKING_URI=f"sqlite:///{folder}/mlflow.db"
    )

    def timed(name, work):
        started = time.perf_counter()
        result = work()
        seconds[name] = round(time.perf_counter() - started, 3)
        return result

    def command(name, *words, program="cutcurve", status=0):
        run = partial(
            subprocess.run, [BIN / program, *map(str, words)], cwd=folder, capture_output=True, text=True
        )
        result = timed(name, run)
        assert result.returncode == status, result.stderr
        return result.stdout

    command("--help", "--help")
    command("a mistyped option", "select", photos, "--epoch=3", status=2)
    command("check", "check", photos, f"--image-size={image_size}")
    settings = {"model": model, "depths": depth, "image_size": image_size, "epochs": 2, "probe_images": 4}
    trained = json.loads(
        command("train", "train", photos, *(f"--{k}={v}" for k, v in settings.items()), "--json")
    )
    uri = trained["model_uri"]
    parameters = settings | {"dataset": photos, "storage": folder / "state"}
    as_parameters = (f"-P{name}={value}" for name, value in parameters.items())
    command("mlflow run", "run", PROJECT, "--env-manager=local", *as_parameters, program="mlflow")
    command("predict, one photo", "predict", uri, one)
    command("predict, all", "predict", uri, photos, "--csv=all.csv")
    command("evaluate", "evaluate", uri, photos)
    command("diagnose", "diagnose", uri, photos, "--class-images=1")
    command("export", "export", uri, "model.onnx")
    classifier = load_classifier(uri)
    for _ in range(2):
        timed("Python, one photo", partial(classifier.probabilities, [one]))
    address = f"http://127.0.0.1:{(port := free_port())}"
    with running([BIN / "mlflow", "models", "serve", "-m", uri, "--env-manager=local", "--port", port]):
        timed("HTTP, start", partial(wait_until, partial(answers, f"{address}/ping"), "the server"))
        request = {"dataframe_records": [{"image": base64.b64encode(one.read_bytes()).decode()}]}
        for _ in range(2):
            timed(
                "HTTP, one photo", partial(requests.post, f"{address}/invocations", json=request)
            ).raise_for_status()
    return {"seconds": seconds, "phases_of_train": trained["seconds"]}


if __name__ == "__main__":
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    results = {}
    for name, sizes in SETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            results[name] = sizes | measure(Path(scratch), **sizes)
    print(text := json.dumps(results, indent=1))
    (Path(__file__).parent / "records" / "commands.json").write_text(text + "\n")
