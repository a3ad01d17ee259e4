"""One set of awkward photos, through every way of using a model."""

import base64
import json
import os
import shutil
import threading
from contextlib import contextmanager
from unittest.mock import patch

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import requests
import torch
import uvicorn
from click.testing import CliRunner
from mlflow.pyfunc import scoring_server
from PIL import ExifTags, Image

from deploy.cli.export import export
from deploy.cli.predict import predict
from tests.commands import COLOURS, paint_photos
from tests.manual import run_example
from tests.models import model_folder, tiny_classifier
from tests.network import free_port
from tests.servers import wait_until
from trainers.data.batches import Batches
from trainers.data.dataset import prepare_dataset
from trainers.data.labelled import LabelledImages
from trainers.data.settings import DataSettings
from trainers.evaluation import evaluate
from trainers.models.families import FAMILIES

TOLERANCE = 2e-5


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = paint_photos(tmp_path_factory.mktemp("awkward"), per_class=10) / "007"
    random = np.random.default_rng(0)

    def photo(width, height, channels=3):
        blotches = Image.fromarray(random.integers(200, size=(3, 4, channels), dtype=np.uint8))
        grain = random.integers(56, size=(height, width, channels), dtype=np.uint8)
        return Image.fromarray(np.asarray(blotches.resize((width, height))) + grain)

    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo(150, 70).save(folder / "leaf.jpg")
    photo(200, 90).save(folder / "on its side.jpg", exif=exif)
    photo(1601, 1203).save(folder / "large.jpg", exif=exif)
    photo(61, 130).save(folder / "tall.png")
    photo(90, 80, channels=4).save(folder / "see-through.png")
    photo(90, 80).convert("L").save(folder / "grey.jpg")
    photo(90, 80).convert("CMYK").save(folder / "print.jpg")
    photo(90, 80).convert("P").save(folder / "palette.png")
    # Its file ends in zero bytes, which NumPy's strings would drop.
    photo(20, 20).crop((0, 0, 24, 20)).save(folder / "small.bmp")
    return sorted(path for path in folder.iterdir() if not path.stem.isdigit())


@contextmanager
def serving(model):
    """The application that `mlflow models serve` starts, without the start of a process for each model."""
    with patch.dict(os.environ):
        port, application = free_port(), scoring_server.init(model)
    server = uvicorn.Server(uvicorn.Config(application, port=port, log_config=None))
    (thread := threading.Thread(target=server.run)).start()
    try:
        wait_until(lambda: server.started, "the server")
        yield f"http://127.0.0.1:{port}/invocations"
    finally:
        server.should_exit = True
        thread.join()


def answers_by_path(classifier, photos, tmp_path):
    """And the pixels that the manual's lines prepare."""
    folder, files = model_folder(tmp_path / "model", classifier), [path.read_bytes() for path in photos]
    model, runner = (
        mlflow.pyfunc.load_model(folder, suppress_warnings=True),
        CliRunner(catch_exceptions=False),
    )
    with serving(model) as url:
        records = [{"image": base64.b64encode(each).decode()} for each in files]
        served = requests.post(url, json={"dataframe_records": records}).json()["predictions"]
    predicted = json.loads(runner.invoke(predict, [str(folder), *map(str, photos), "--json"]).stdout)

    runner.invoke(export, [str(folder), "seedlings.onnx"])
    shutil.copy(photos[0], "leaf.jpg")
    manual = run_example("using.md", "onnxruntime.InferenceSession")
    pixels = np.stack([manual["prepare"](path) for path in photos])
    probabilities, unsure = manual["session"].run(None, {"pixels": pixels})
    labels = [manual["card"]["classes"][number] for number in probabilities.argmax(1)]
    return pixels, {
        "predict": pd.DataFrame(predicted),
        "pyfunc": model.predict(pd.DataFrame({"image": files})),
        "http": pd.DataFrame(served),
        "onnx": pd.DataFrame({"label": labels, "probability": probabilities.max(1), "unsure": unsure}),
    }


@pytest.mark.parametrize("family", FAMILIES)
def test_every_path_answers_as_validation_did(family, awkward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classifier = tiny_classifier(family)
    root = awkward[0].parents[1]
    dataset = prepare_dataset(str(root), DataSettings(), classifier.card.framing)
    rows = dataset.manifest.set_index("path").loc[[str(path.relative_to(root)) for path in awkward], "row"]
    cached = dataset.pixels[rows.to_numpy()]

    def validated(pixels):
        images = LabelledImages(pixels, np.arange(len(pixels)), np.zeros(len(pixels), int))
        batches = Batches(images, torch.device("cpu"))
        return evaluate(classifier.model, batches, exact=True, temperature=classifier.card.temperature)[0]

    expected = validated(cached)
    assert (
        np.abs(validated(np.rot90(cached, axes=(1, 2))).calibrated - expected.calibrated).max()
        > 10 * TOLERANCE
    )
    threshold = float(np.sort(expected.calibrated)[2:4].mean())
    pixels, by_path = answers_by_path(tiny_classifier(family, unsure_below=threshold), awkward, tmp_path)
    assert np.array_equal(pixels, cached)
    for path, answers in by_path.items():
        assert answers["label"].tolist() == [list(COLOURS)[each] for each in expected.predicted], path
        assert answers["probability"].tolist() == pytest.approx(expected.calibrated, abs=TOLERANCE), path
        assert answers["unsure"].tolist() == (expected.calibrated < threshold).tolist(), path


def test_a_probability_that_equals_the_threshold_is_sure_on_every_path(awkward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    undecided = tiny_classifier(colours={"weed": (0, 0, 0), "crop": (0, 99, 0)}, unsure_below=0.5)
    for weights in undecided.network.fc.parameters():
        torch.nn.init.zeros_(weights)
    for path, answers in answers_by_path(undecided, awkward[:1], tmp_path)[1].items():
        assert (answers["probability"][0], answers["unsure"][0]) == (0.5, False), path
