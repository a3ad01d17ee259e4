import json
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from deploy.cli.diagnose import diagnose
from deploy.diagnosis.origin import Origin
from deploy.diagnosis.output import check_output, copy_to_output
from deploy.diagnosis.subjects import Case, make_subject
from deploy.models import StoredModel
from deploy.run_photos import describe_photos, no_photos
from deploy.tracking.runs import TrackedRun
from tests.commands import COLOURS
from tests.models import NO_PHOTOS, model_folder, new_store, store_model, tiny_classifier
from trainers.data.dataset import prepare_dataset
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.store import DiskStore

SETTINGS = DataSettings(image_size=32, seed=5, split=(50, 30, 20))


@pytest.fixture(scope="module")
def dataset(photos):
    return prepare_dataset(str(photos), SETTINGS)


@pytest.fixture(scope="module")
def diagnosed(tmp_path_factory, photos, dataset):
    """A stored model with an earlier epoch, beside a folder's HGO-CNN and a network of one layer."""
    folder = tmp_path_factory.mktemp("diagnosed")
    with pytest.MonkeyPatch.context() as monkeypatch:
        client = new_store(folder, monkeypatch)
        run_id, _ = store_model(client, tiny_classifier(epoch=9), dataset.photos("train"), dataset.manifest)
        run = TrackedRun(client, run_id)
        run.dataset(dataset.census)
        with run.artifacts() as files:
            (files / "settings.json").write_text(SETTINGS.model_dump_json())
            (files / "epochs").mkdir()
            tiny_classifier(epoch=1).save(files / "epochs" / "epoch-0001.safetensors")
        others = [model_folder(folder / each, tiny_classifier(each, epoch=2)) for each in ("hgo", "shallow")]
        arguments = [run_id, *others, photos, "--output", folder / "out", "--json"]
        result = CliRunner().invoke(diagnose, list(map(str, arguments)), catch_exceptions=False)
    return SimpleNamespace(client=client, output=folder / "out", trained=run_id, **json.loads(result.stdout))


def test_a_model_is_examined_on_its_runs_split_and_epochs(diagnosed, dataset):
    model = diagnosed.models[0]
    assert model["training_images"] == len(dataset.photos("train"))
    assert model["validation_images"] == len(dataset.photos("validation"))
    assert model["fit"]["verdict"] == "balanced"
    assert list(model["by_epoch"]) == ["1", "9"]
    assert set(model["by_class"]) == set(COLOURS)


def test_without_its_training_photos_or_run_a_model_gets_curves_and_no_verdict(diagnosed):
    for model in diagnosed.models[1:]:
        assert model["fit"] is None
        assert "none of the photos that the model was trained on" in model["notes"][0]
        assert len(model["curve"]["cut"]) == len(model["layers"]) - 1


def test_the_page_and_its_figures_are_in_the_folder_and_in_a_run_of_their_own(diagnosed):
    run = diagnosed.client.get_run(diagnosed.run_id)
    assert (run.info.status, run.data.tags["model_1_fit"]) == ("FINISHED", "balanced")
    assert diagnosed.run_id != diagnosed.trained
    names = DiskStore(str(diagnosed.output)).names()
    assert names == DiskStore(run.info.artifact_uri).names()
    for figure in (
        "curves_by_model",
        *(f"model-1-{each}" for each in ("maps", "ssim_matrix", "masks", "curves_by_epoch")),
    ):
        assert {f"figures/{figure}.{kind}" for kind in ("png", "pdf", "csv")} <= set(names)
    drawn = pd.read_csv(diagnosed.output / "figures" / "curves_by_model.csv")
    first = diagnosed.models[0]
    assert drawn.loc[drawn["curve"] == first["name"], "cut"].tolist() == pytest.approx(first["curve"]["cut"])
    assert all(label in (diagnosed.output / "diagnosis.html").read_text() for label in COLOURS)


def test_a_run_of_another_store_has_no_origin(diagnosed, tmp_path):
    assert Origin.fetch(diagnosed.client, "f" * 32, tmp_path) == Origin()


def case(dataset, trained_on=NO_PHOTOS, colours=COLOURS, run_photos=None):
    model = StoredModel(
        "uri",
        None,
        tiny_classifier(colours=colours),
        trained_on,
        no_photos() if run_photos is None else run_photos,
    )
    return Case("tiny", model, Origin(), dataset)


def rows(photos):
    return set(photos["row"])


def test_on_another_split_training_and_validation_are_still_truly_such(photos, dataset):
    other = prepare_dataset(str(photos), SETTINGS.model_copy(update={"seed": 6}))
    resplit = case(other, dataset.photos("train"), run_photos=describe_photos(dataset.manifest))
    subject, notes = make_subject(resplit, [resplit])
    assert set(subject.training.rows) == rows(dataset.photos("train")) - rows(other.photos("test"))
    assert set(subject.validation.rows) == rows(dataset.photos("validation")) & rows(
        other.photos("validation")
    )
    assert "left out" in notes[0]


def test_a_plant_that_any_compared_model_saw_validates_none(dataset):
    validation, seen = dataset.photos("validation"), dataset.photos("train").head(1)
    grouped = replace(dataset)
    grouped.manifest.loc[validation.index[0], "group"] = seen["group"].item()
    cases = [case(grouped), case(grouped, seen)]
    assert set(make_subject(cases[0], cases)[0].validation.rows) == rows(validation.iloc[1:])


def test_a_model_that_saw_all_of_validation_is_not_judged(dataset):
    saw_all = case(dataset, dataset.manifest)
    subject, notes = make_subject(saw_all, [saw_all])
    assert subject.training is None
    assert "flatter" in notes[0]


def test_classes_are_matched_by_name(dataset):
    partly = case(dataset, colours={"other": (9, 9, 9), "grønn": COLOURS["grønn"]})
    subject, notes = make_subject(partly, [partly])
    assert set(subject.validation.labels) == {1}
    assert set(subject.validation.rows) == rows(dataset.photos("validation").query("label == 'grønn'"))
    assert "'007'" in " ".join(notes)
    with pytest.raises(UserError, match="matched by name"):
        case(dataset, colours={"oak": (0, 0, 0), "ash": (99, 99, 99)})


@pytest.mark.parametrize(
    ("file", "output", "complaint"),
    [
        ("out/figures/curve.png", "out", "not of an earlier diagnosis"),
        ("out/diagnosis.html", "out", "not of an earlier diagnosis"),
        ("plain", "plain/out", "Cannot write"),
        ("photos/a.png", "photos/out", "part of the dataset"),
    ],
)
def test_output_spares_the_users_files(tmp_path, file, output, complaint):
    DiskStore(str(tmp_path)).write(file, b"mine")
    with pytest.raises(UserError, match=complaint):
        check_output(tmp_path / output, str(tmp_path / "photos"))


def test_a_second_diagnosis_replaces_the_first_and_nothing_else(tmp_path):
    output = DiskStore(str(tmp_path / "out"))
    output.write("notes.txt", b"mine")
    for name in ("first", "second"):
        DiskStore(str(tmp_path / name)).write(f"figures/{name}.csv", b"1")
        check_output(tmp_path / "out", "demo")
        copy_to_output(tmp_path / name, tmp_path / "out")
    assert output.names() == ["figures/second.csv", "notes.txt"]
