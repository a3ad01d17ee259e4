import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from click.testing import CliRunner

from deploy.cli.export import export
from deploy.export import exporting
from deploy.export.graph import to_onnx
from deploy.export.int8 import calibration_photos, to_int8
from deploy.models import StoredModel
from tests.commands import COLOURS, PROJECT
from tests.models import NO_PHOTOS, model_folder, tiny_classifier
from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings
from trainers.errors import RunFailed, UserError


def run(*arguments):
    return CliRunner(catch_exceptions=False).invoke(export, list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return model_folder(tmp_path_factory.mktemp("export") / "model", tiny_classifier())


@pytest.fixture(scope="module")
def graph():
    return to_onnx(tiny_classifier())


@pytest.mark.parametrize("family", ["resnet18", "hgo"])
def test_the_int8_figure_is_that_of_the_file(family, photos, tmp_path):
    # Colours this close to each other leave some photos wrong.
    red, green, blue = COLOURS
    classifier = tiny_classifier(family, {blue: (60, 60, 200), red: (200, 60, 60), green: (60, 70, 190)})
    folder, file = model_folder(tmp_path / "model", classifier), tmp_path / "new" / "small.onnx"
    change = json.loads(run(folder, file, "--int8", "--dataset", photos, "--seed=1", "--json").stdout)["int8"]
    dataset = prepare_dataset(str(photos), DataSettings(seed=1), classifier.card.framing)
    validation, session = dataset.photos("validation"), onnxruntime.InferenceSession(file)
    pixels = dataset.pixels[validation["row"].to_numpy()]
    classes = np.array(json.loads(session.get_modelmeta().custom_metadata_map["classes"]))
    small, exact = session.run(None, {"pixels": pixels})[0], classifier.probabilities_of_pixels(pixels)
    assert change["accuracy"] == (classes[small.argmax(1)] == validation["label"]).mean()
    assert change["float_accuracy"] == (classes[exact.argmax(1)] == validation["label"]).mean()
    assert 0 < np.abs(small - exact).max() < 0.1
    written = onnx.load(file)
    onnx.checker.check_model(written)
    assert onnx.TensorProto.INT8 in {weights.data_type for weights in written.graph.initializer}
    assert str(PROJECT).encode() not in file.read_bytes()


def test_int8_takes_ranges_from_no_test_photo_and_measures_on_no_training_photo(photos, graph):
    own, other = (prepare_dataset(str(photos), DataSettings(image_size=32, seed=seed)) for seed in (0, 1))
    assert other.photos("train")["content"].isin(own.photos("test")["content"]).any()
    model = StoredModel("", None, tiny_classifier(), own.photos("train"))
    assert model.has_seen(calibration_photos(model, other)).all()

    capitals = tiny_classifier(colours={name.upper(): colour for name, colour in COLOURS.items()})
    change = to_int8(graph, StoredModel("", None, capitals, model.trained_on), own)[1]
    assert (change.images, change.float_accuracy) == (9, 1)

    fine_tuned = StoredModel("", None, model.classifier, own.manifest.query("split != 'test'"))
    assert to_int8(graph, fine_tuned, own)[1].split == "test"
    with pytest.raises(UserError, match="no held-out photo"):
        to_int8(graph, StoredModel("", None, model.classifier, own.manifest), own)


@pytest.mark.parametrize("fault", [{"temperature": 0.82}, {"mean": (0.485, 0.456, 0.45)}])
def test_a_graph_that_differs_from_torch_leaves_the_old_file(fault, graph, tmp_path, monkeypatch):
    classifier = tiny_classifier(**fault)
    classifier.network.load_state_dict(tiny_classifier().network.state_dict())
    monkeypatch.setattr(exporting, "to_onnx", lambda _: graph)
    (file := tmp_path / "model.onnx").write_bytes(b"old")
    with pytest.raises(RunFailed, match="does not answer as torch does"):
        exporting.export_model(StoredModel("", None, classifier, NO_PHOTOS), file, None)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_model_too_large_for_one_file_is_refused():
    classifier = tiny_classifier()
    classifier.register_buffer("ballast", torch.empty(2**29, device="meta"))
    with pytest.raises(UserError, match="one ONNX file holds"):
        to_onnx(classifier)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["leaf.jpg"], "does not end in .onnx"),
        (["a.onnx", "--dataset=demo"], "--dataset is only for --int8"),
        (["a.onnx", "--seed=1"], "--seed is only for --int8"),
        (["a.onnx", "--int8"], "Give --dataset"),
        (["leaf.jpg/a.onnx"], "Cannot write"),
        (["s3://bucket/a.onnx"], "not on this machine"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(arguments, cause, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(exporting, "to_onnx", lambda _: pytest.fail("the work began"))
    (tmp_path / "leaf.jpg").write_bytes(b"photo")
    with pytest.raises(UserError, match=cause):
        run(folder, *arguments)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"photo"]
