import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

from deploy.contest import hold_contest
from deploy.models import StoredModel, open_model
from deploy.tracking import registry
from deploy.tracking.registry import register, registered_name
from tests.commands import COLOURS, paint_photos
from tests.models import NO_PHOTOS, new_store, store_model, tiny_classifier
from trainers.data.dataset import prepare_dataset
from trainers.data.framing import Framing
from trainers.data.settings import DataSettings
from trainers.errors import UserError

SETTINGS = DataSettings(image_size=32, split=(40, 40, 20))
RED, GREEN, BLUE = COLOURS
CONFUSED = COLOURS | {RED: COLOURS[GREEN], GREEN: COLOURS[RED]}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield new_store(tmp_path_factory.mktemp("registry"), monkeypatch)


@pytest.fixture(scope="module")
def painted(tmp_path_factory):
    """With 12 validation images, 4 a class."""
    return prepare_dataset(str(paint_photos(tmp_path_factory.mktemp("painted"), per_class=10)), SETTINGS)


@pytest.fixture
def dataset(painted, request):
    """Under a name of the test's own."""
    return with_census(painted, name=f"v1.2: {request.node.name[-40:]}")


def with_census(dataset, **fields):
    return replace(dataset, census=dataset.census.model_copy(update=fields))


def unstored(trained_on=NO_PHOTOS, **options):
    return StoredModel("", None, tiny_classifier(**options), trained_on)


def stored(client, **options):
    run_id, uri = store_model(client, classifier := tiny_classifier(**options))
    return StoredModel(uri, run_id, classifier, NO_PHOTOS)


def test_the_alias_moves_only_to_a_better_model_and_resuming_changes_nothing(client, dataset):
    models = [stored(client, colours=colours) for colours in (CONFUSED, COLOURS, COLOURS, CONFUSED)]
    results = [register(client, model, dataset, SETTINGS) for model in models]
    assert [(each.version, each.promoted, each.holder_version) for each in results] == [
        (1, True, None),
        (2, True, 1),
        (3, False, 2),
        (4, False, 2),
    ]
    assert (
        "from version 1: the new model scored 100.0% against 33.3%, on 12 validation images"
        in results[1].note
    )
    assert [register(client, model, dataset, SETTINGS) for model in models] == results
    name = results[0].name
    assert len(client.search_model_versions(f"name = '{name}'")) == 4
    assert open_model(f"models:/{name}@champion").run_id == models[1].run_id
    version = client.get_model_version(name, 2)
    assert version.tags["dataset_digest"] == dataset.census.digest
    assert version.run_id == version.tags["parent_run"] == models[1].run_id

    client.delete_model_version_tag(
        name, 2, registry.DECIDED_TAG
    )  # As if killed just after taking the alias.
    assert register(client, models[1], dataset, SETTINGS).promoted


def test_an_unreadable_holder_keeps_the_alias_until_it_can_be_read(client, dataset):
    holder, new = stored(client, colours=CONFUSED), stored(client)
    register(client, holder, dataset, SETTINGS)
    folder = client.get_logged_model(holder.uri.removeprefix("models:/")).artifact_location
    weights = Path(folder, "artifacts", "model.safetensors")
    content = weights.read_bytes()
    weights.write_bytes(content[:100])
    result = register(client, new, dataset, SETTINGS)
    assert (result.version, result.promoted, result.contest) == (2, False, None)
    assert "is damaged" in result.note
    weights.write_bytes(content)
    assert register(client, new, dataset, SETTINGS).promoted


def test_a_run_that_takes_the_alias_during_the_contest_must_be_beaten_too(client, dataset, monkeypatch):
    register(client, stored(client, colours=CONFUSED), dataset, SETTINGS)

    def overtaken(*arguments):
        monkeypatch.setattr(registry, "hold_contest", hold_contest)
        register(client, stored(client), dataset, SETTINGS)
        return hold_contest(*arguments)

    monkeypatch.setattr(registry, "hold_contest", overtaken)
    result = register(client, stored(client), dataset, SETTINGS)
    assert (result.version, result.holder_version, result.promoted) == (2, 3, False)


def test_a_store_with_no_registry_costs_only_the_registration(client, dataset):
    model = stored(client)
    result = register(MlflowClient(client.tracking_uri, "nowhere://"), model, dataset, SETTINGS)
    assert (result.version, result.promoted) == (None, False)
    assert f"cutcurve resume {model.run_id}" in result.note


@pytest.mark.parametrize(
    ("name", "expected"), [("a.b/c:d@e's 100%", "a-b-c-d-e-s-100"), ("grønn", "grønn"), ("..", "dataset")]
)
def test_any_dataset_has_a_name_that_mlflow_takes(client, name, expected):
    assert client.create_registered_model(registered_name(name)).name == expected


def test_letter_case_does_not_keep_a_holder_from_its_contest(dataset):
    holder = unstored(colours={name.upper(): colour for name, colour in COLOURS.items()})
    assert hold_contest(unstored(), holder, dataset, SETTINGS).holder_accuracy == 1


@pytest.mark.parametrize("holder", [{}, {"image_size": 48}, {"family": "hgo"}])
def test_what_either_trained_on_is_left_out_in_any_framing(dataset, holder):
    validation, holder = dataset.photos("validation"), unstored(**holder)
    framed = prepare_dataset(dataset.census.source, SETTINGS, holder.classifier.card.framing).manifest
    framed = framed.set_index("content", drop=False).loc[validation["content"]]
    # Two by their files, and three as copies with other bytes.
    seen = pd.concat([framed[:2].assign(look=""), framed[2:5].assign(content="")])
    contest = hold_contest(unstored(validation[-1:]), replace(holder, trained_on=seen), dataset, SETTINGS)
    assert (contest.images, contest.accuracy, contest.holder_accuracy) == (6, 1, 1)


def test_classes_are_matched_by_name(dataset):
    holder = unstored(colours={name: COLOURS[name] for name in (BLUE, RED)})
    assert hold_contest(unstored(), holder, dataset, SETTINGS).holder_accuracy == 8 / 12
    with pytest.raises(UserError, match="lacks: 007"):
        hold_contest(holder, unstored(), dataset, SETTINGS)


def test_there_is_no_contest_without_images_that_both_can_be_given(dataset, tmp_path):
    with pytest.raises(UserError, match="trained on every validation image"):
        hold_contest(unstored(dataset.manifest), unstored(), dataset, SETTINGS)
    staged = with_census(dataset, source=f"s3://bucket/datasets/{dataset.folder.name}")
    assert hold_contest(unstored(), unstored(), staged, SETTINGS).images == 12
    with pytest.raises(UserError, match=f"{Framing(48)}, and a staged dataset"):
        hold_contest(unstored(), unstored(image_size=48), staged, SETTINGS)
    copy = shutil.copytree(dataset.census.source, tmp_path / "copy")
    (copy / dataset.photos("validation")["path"].iloc[0]).write_bytes(b"another")
    with pytest.raises(UserError, match="has changed"):
        hold_contest(unstored(), unstored(image_size=48), with_census(dataset, source=str(copy)), SETTINGS)


def test_a_real_run_registers_its_champion_and_logs_its_calibration(finished):
    run = finished.client.get_run(finished.run_id)
    summary = json.loads(
        Path(finished.client.download_artifacts(finished.run_id, "summary.json")).read_text()
    )
    assert summary["registry"]["note"] == summary["verdict"][-1]
    version = finished.client.get_model_version_by_alias("my-plants-it-s", "champion")
    assert (version.run_id, version.source) == (finished.run_id, summary["model_uri"])
    assert version.tags["dataset_digest"] == run.data.params["dataset_digest"]
    card = open_model(
        finished.client.get_logged_model(version.source.split("/")[1]).artifact_location
    ).classifier.card
    metrics = run.data.metrics
    assert (metrics["temperature"], metrics["unsure_below"]) == (card.temperature, card.unsure_below)
    errors = [metrics[f"calibration_error_{when}"] for when in ("before", "after")]
    assert errors == summary["review"]["calibration_error"]
