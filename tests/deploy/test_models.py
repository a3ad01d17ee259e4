"""Opening a stored model by any name, and using it as docs/using.md says."""

import ast
import base64
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest
import requests
import torch
from click.testing import CliRunner
from PIL import Image

from deploy import carried_code, load_predictor
from deploy.cli.main import cutcurve
from deploy.models import open_model
from deploy.tracking.runs import TrackedRun
from tests.commands import PROJECT
from tests.manual import example, run_example
from tests.models import new_run, new_store, store_model, tiny_classifier
from tests.network import free_port
from tests.servers import answers, running, wait_until
from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.store import open_store


@pytest.fixture(scope="module")
def store(tmp_path_factory, photos):
    """The working folder has the manual's `leaf.jpg`, and the store its `seedlings@champion`."""
    folder, settings = (
        tmp_path_factory.mktemp("store"),
        DataSettings(image_size=32, seed=3, split=(50, 30, 20)),
    )
    dataset = prepare_dataset(str(photos), settings)
    with pytest.MonkeyPatch.context() as monkeypatch:
        client = new_store(folder, monkeypatch)
        run_id, uri = store_model(client, tiny_classifier(), dataset.photos("train"))
        TrackedRun(client, run_id).dataset(dataset.census)
        client.log_dict(run_id, settings.model_dump(mode="json") | {"epochs": 2}, "settings.json")
        client.create_registered_model("seedlings")
        client.create_model_version("seedlings", uri, run_id)
        client.set_registered_model_alias("seedlings", "champion", "1")
        shutil.copy(photos / "grønn" / "0.png", folder / "leaf.jpg")
        monkeypatch.chdir(folder)
        files = Path(client.get_logged_model(uri.removeprefix("models:/")).artifact_location)
        yield SimpleNamespace(client=client, run_id=run_id, uri=uri, files=files)
        mlflow.set_tracking_uri(None)


def test_a_model_opens_by_any_of_its_names(store, capsys):
    child = new_run(store.client, **{"mlflow.parentRunId": store.run_id})
    names = [store.run_id, child.id, f"runs:/{store.run_id}/champion", store.uri, store.uri.split("/")[1]]
    names += ["models:/seedlings@champion", "models:/seedlings/1", "models:/seedlings/latest"]
    for name in (*names, str(store.files), store.files.as_uri()):
        model = open_model(name)
        assert (model.run_id, len(model.trained_on)) == (store.run_id, 45), name
    assert capsys.readouterr().err.count("Using its selection's champion") == 1


def test_a_model_opens_from_s3(store, bucket):
    copy = open_store(f"s3://{bucket}/model")
    for name in open_store(str(store.files)).names():
        copy.upload(name, store.files / name)
    store.client.create_registered_model("remote")
    for source in (copy.uri, f"s3://{bucket}/nothing"):
        store.client.create_model_version("remote", source)
    assert open_model(copy.uri).run_id == open_model("models:/remote/1").run_id == store.run_id
    for name in (f"s3://{bucket}/nothing", "models:/remote/2"):
        with pytest.raises(UserError, match="holds no model"):
            open_model(name)


def test_what_is_no_model_is_named_with_a_cure(store, tmp_path):
    unfinished = new_run(store.client, **{"cutcurve.state": "somewhere"})
    foreign = new_run(store.client)
    store.client.log_text(foreign.id, "flavors: {sklearn: {}}", "model/MLmodel")
    damaged = shutil.copytree(store.files, tmp_path / "damaged")
    (damaged / "artifacts" / "trained_on.parquet").write_bytes(b"PAR1")
    causes = {
        unfinished.id: f"cutcurve resume {unfinished.id}",
        foreign.id: "no model of cutcurve's",
        f"runs:/{foreign.id}/model": "holds no model that cutcurve made",
        str(tmp_path): "holds no model that cutcurve made",
        str(damaged): "is damaged",
        "model.onnx": "is for ONNX Runtime",
        **dict.fromkeys(
            ["0" * 32, "models:/seedlings", "models:/seedlings/9", "models:/x@y"], "There is no model"
        ),
        **dict.fromkeys(
            ["", "seedlings", "~nobody-here/x", "x" * 5000, "models:/", "runs:/"], "There is no model"
        ),
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            open_model(name)


def test_looking_for_a_model_makes_no_store(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    for name in ("0" * 32, "models:/seedlings@champion"):
        with pytest.raises(UserError, match="There is no MLflow store"):
            open_model(name)
    assert not list(tmp_path.iterdir())


def test_the_manuals_python_runs(store, capsys):
    for containing in ("load_network", "pyfunc.load_model"):
        network = run_example("using.md", containing)["network"]
        assert "grønn" in capsys.readouterr().out.split("{")[0]
        assert network(torch.zeros(2, 3, 32, 32)).shape == (2, 3)
        assert not network.training


def test_probabilities_take_one_photo_or_none_and_name_a_bad_one(store):
    predictor, content = load_predictor(store.uri), Path("leaf.jpg").read_bytes()
    for lone in ("leaf.jpg", Path("leaf.jpg"), content):
        assert predictor.probabilities(lone).tolist() == predictor.probabilities([content]).tolist()
    assert predictor.probabilities([]).shape == (0, 3)
    for bad, cause in {"absent.jpg": "absent.jpg is unusable: No such", b"": "Image 2 is unusable"}.items():
        with pytest.raises(UserError, match=cause):
            predictor.probabilities([content, bad])
    for decoded in (image := Image.new("RGB", (8, 8)), [image]):
        with pytest.raises(TypeError, match="bytes, not Image"):
            predictor.probabilities(decoded)


def test_the_manuals_int8_export_finds_the_runs_own_split(store):
    _, *arguments = shlex.split(example("using.md", "--int8"))
    result = json.loads(CliRunner(catch_exceptions=False).invoke(cutcurve, [*arguments, "--json"]).stdout)
    change = result["int8"]
    assert (change["split"], change["images"], change["calibration_images"]) == ("validation", 27, 45)
    assert change["accuracy"] == change["float_accuracy"] == 1
    assert result["bytes"] == Path("seedlings-int8.onnx").stat().st_size


def test_the_carried_code_imports_only_itself_and_what_it_requires(tmp_path):
    package, imported = carried_code.write_package(tmp_path), set()
    for node in (node for file in package.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= {getattr(node, "module", each.name).split(".")[0] for each in node.names}
    required = {{"pillow": "PIL"}.get(name, name.replace("-", "_")) for name in carried_code.NEEDS}
    assert imported - sys.stdlib_module_names - {package.name} <= required
    assert not (package / "data" / "sources").exists()


def test_mlflow_serves_it_beside_another_cutcurve_and_outlives_bad_images(store, tmp_path):
    for package in ("deploy", "selector", "trainers"):
        (tmp_path / f"{package}.py").write_text("raise ImportError('another version')")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    port, good = str(free_port()), base64.b64encode(Path("leaf.jpg").read_bytes()).decode()
    serve, ask = (example("using.md", each).replace("5001", port) for each in ("models serve", "curl"))
    bad = {
        "": "empty file",
        "dGV4dA==": "not an image",
        good[:800]: "cut short",
        "%%%a": "base64",
        None: "image",
    }
    with running(shlex.split(serve), env=os.environ | {"PYTHONPATH": str(tmp_path), "PATH": path}) as server:
        wait_until(
            lambda: server.poll() is not None or answers(f"http://127.0.0.1:{port}/ping"), "the server"
        )
        for image, cause in bad.items():
            records = {"dataframe_records": [{"image": good}, {"image": image}]}
            response = requests.post(f"http://127.0.0.1:{port}/invocations", json=records)
            assert response.status_code == 400
            assert cause in response.json()["message"]
        (answer,) = json.loads(subprocess.check_output(ask, shell=True))["predictions"]
        wrapped = base64.encodebytes(Path("leaf.jpg").read_bytes()).decode()
        forms = [{"inputs": {"image": [each]}} for each in (good, wrapped, wrapped.replace("\n", "\r\n"))]
        for form in (*forms, {"instances": [{"image": good}]}):
            response = requests.post(f"http://127.0.0.1:{port}/invocations", json=form)
            assert response.json() == {"predictions": [answer]}
    assert (answer["label"], answer["unsure"]) == ("grønn", False)


FROM_THE_WHEEL = """
import sys, deploy, selector, trainers
assert all(package.__file__.startswith(sys.argv[1]) for package in (deploy, selector, trainers))
deploy.load_network(sys.argv[2])
assert not {"mlflow", "boto3", "ray", "torch._dynamo"} & set(sys.modules), "slow imports, for a mere folder"
from deploy.cli.main import main
sys.argv[1] = "predict"
main()
"""


def test_the_wheel_is_whole_and_predicts_outside_the_checkout(store, tmp_path):
    source, installed, packages = (
        tmp_path / "source",
        tmp_path / "installed",
        ("deploy", "selector", "trainers"),
    )
    for name in packages:
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, source)
    files = {file for name in packages for file in open_store(str(source)).names() if file.startswith(name)}
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), installed, "zip")
    missing = files - set(open_store(str(installed)).names())
    assert {name for name in missing if not name.startswith(("deploy/aws/", "deploy/kuberay/"))} == set()

    command = [sys.executable, "-c", FROM_THE_WHEEL, installed, store.files, "leaf.jpg", "--json"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(installed)})
    assert json.loads(output)[0]["label"] == "grønn"
