import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.commands import PROJECT, children, history, paint_photos, store_in


@dataclass
class Finished:
    """A run through `mlflow run`, with which other ways of running are compared."""

    folder: Path
    photos: Path
    options: list
    run_id: str
    output: str

    def __post_init__(self):
        self.client = store_in(self.folder)

    def assert_equalled_by(self, client, run_id):
        def results(client, run_id):
            keys = ("train_loss", "validation_loss", "validation_accuracy", "cut_curve", "score", "test_loss")
            runs = children(client, run_id)
            return {(name, key): history(client, runs[name], key) for name in runs for key in keys}

        assert results(client, run_id) == results(self.client, self.run_id)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return paint_photos(tmp_path_factory.mktemp("data") / "my plants; it's")


@pytest.fixture(scope="session")
def finished(tmp_path_factory, photos):
    folder = tmp_path_factory.mktemp("finished")
    settings = {"image_size": 32, "epochs": 20, "depths": "1,2,3", "probe_images": 3}
    parameters = settings | {"dataset": photos, "storage": folder / "state", "strict": "true"}
    scripts = Path(sys.executable).parent
    command = [scripts / "mlflow", "run", PROJECT, "--env-manager", "local"]
    command += [word for name, value in parameters.items() for word in ("-P", f"{name}={value}")]
    environment = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("MLFLOW_TRACKING_URI", None)  # The test that first needs this run may have set its own.
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    (run,) = store_in(folder).search_runs(["0"], "tags.`mlflow.project.entryPoint` = 'main'")
    options = [
        photos,
        "--strict",
        *(f"--{name.replace('_', '-')}={value}" for name, value in settings.items()),
    ]
    return Finished(folder, photos, options, run.info.run_id, result.stdout + result.stderr)
