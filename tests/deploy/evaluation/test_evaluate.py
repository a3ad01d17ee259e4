import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from deploy.evaluation.evaluating import evaluate_models
from deploy.models import open_model
from deploy.tracking.runs import TrackedRun
from tests.commands import COLOURS
from tests.models import model_folder, new_store, plain_probabilities, store_model, tiny_classifier
from tests.trainers.data.photos import encoded, photo, prepare, write
from trainers.data.settings import DataSettings
from trainers.errors import UserError

RED, GREEN, BLUE = COLOURS


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        yield new_store(tmp_path_factory.mktemp("store"), patch)


def evaluate(model, source, on="auto", **settings):
    return evaluate_models([open_model(str(model))], "average", str(source), DataSettings(**settings), on)


def copies(photos, **labels):
    """By name, a photo of each of these classes."""
    return {
        f"{name}.png": (photos / label / f"{at}.png").read_bytes()
        for at, (name, label) in enumerate(labels.items())
    }


def test_its_own_dataset_gives_the_runs_test_photos_whatever_the_seed(store, plain, photos, tmp_path):
    dataset = prepare(photos, seed=7)
    run_id, _ = store_model(store, plain, dataset.photos("train"), dataset.manifest)
    test = set(dataset.photos("test")["path"])
    evaluation = evaluate(run_id, photos)
    assert (
        set(evaluation.photos["path"]) == set(evaluate(run_id, photos, "test", seed=7).photos["path"]) == test
    )
    assert evaluation.left_out["reason"].value_counts().to_dict() == {"trained_on": 72, "validated_on": 9}
    assert (
        len(evaluate(run_id, photos, "all").photos)
        == len(evaluate(run_id, dataset.folder, "all").photos)
        == 18
    )
    assert set(evaluate(run_id, dataset.folder).photos["path"]) == test

    grown = shutil.copytree(photos, tmp_path / "grown")
    trained = Path(dataset.photos("train")["path"].iloc[0])
    (grown / trained).rename(grown / trained.with_name("plant1-a.png"))
    write(grown, {f"{GREEN}/new.png": photo("new"), trained.with_name("plant1-b.png"): photo("mate")})
    evaluation = evaluate(run_id, grown, group_pattern=r"plant\d")
    assert set(evaluation.photos["path"]) == test | {f"{GREEN}/new.png"}
    assert (evaluation.left_out["reason"] == "same_plant").sum() == 1


def test_a_split_is_the_runs_and_test_has_none_of_its_validation_photos(run, store, plain, photos, tmp_path):
    dataset = prepare(photos, seed=7, split=(40, 40, 20))
    run_id, _ = store_model(store, plain, dataset.photos("train"), dataset.manifest)
    TrackedRun(store, run_id).dataset(dataset.census)
    store.log_dict(run_id, {"seed": 7, "split": [40, 40, 20], "sheet": "own", "epochs": 2}, "settings.json")
    result = run("evaluate", run_id, shutil.copytree(photos, tmp_path / "moved"), "--on=test", "--json")
    assert (result["images"], sum(result["left_out"].values())) == (18, 0)
    model = open_model(run_id)
    assert model.reading(str(photos), DataSettings(seed=0))[1] == DataSettings(
        split=(40, 40, 20), sheet="own"
    )
    assert model.reading("other", DataSettings())[1].sheet is None

    other = evaluate(run_id, photos, "test", split=(40, 20, 40))
    assert set(other.photos["path"]) <= set(dataset.photos("test")["path"])
    assert "validated_on" in set(other.left_out["reason"])


def test_a_model_without_its_run_knows_retagged_photos_and_notes_converted_ones(plain, photos, tmp_path):
    dataset = prepare(photos)
    model = model_folder(tmp_path / "model", plain, dataset.photos("train"), dataset.manifest)
    retagged = {path: encoded(Image.open(photos / path), dpi=(9, 9)) for path in dataset.manifest["path"]}
    evaluation = evaluate(model, folder := write(tmp_path / "retagged", retagged))
    assert set(evaluation.photos["path"]) == set(dataset.photos("test")["path"])
    assert evaluation.left_out["reason"].value_counts().to_dict() == {"trained_on": 72, "validated_on": 9}
    assert "like training photos" not in " ".join(evaluation.notes)

    converted = Path(dataset.photos("train")["path"].iloc[0]).with_suffix(".jpg")
    Image.open(folder / converted.with_suffix(".png")).save(folder / converted)
    assert f"like training photos: 1 photo ({converted})" in " ".join(evaluate(model, folder).notes)


def test_copies_count_once_or_as_in_the_runs_own_figure(model, plain, photos, tmp_path):
    files = {f"{RED}/a.png": photo("a"), f"{RED}/b.bmp": photo("a", "BMP")}
    files |= {f"{RED}/c.png": photo("c"), f"{GREEN}/d.png": photo("c")}
    evaluation = evaluate(model, write(tmp_path / "new", files))
    assert evaluation.photos["path"].tolist() == [f"{RED}/a.png"]
    assert evaluation.left_out["reason"].value_counts().to_dict() == {"conflicting_labels": 2, "copy": 1}

    shutil.copytree(photos, tmp_path / "own/train"), write(tmp_path / "own/test", files)
    dataset = prepare(tmp_path / "own")
    own = model_folder(tmp_path / "model", plain, dataset.photos("train"), dataset.manifest)
    assert set(evaluate(own, tmp_path / "own").photos["path"]) == {f"test/{name}" for name in files}
    write(tmp_path / "own/test", {f"{RED}/e.png": photo("a"), f"{BLUE}/f.png": photo("a")})
    assert len(evaluate(own, tmp_path / "own").photos) == len(dataset.photos("test")) == 4


def test_the_figures_are_scikit_learns_and_are_logged(run, store, model, plain, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "new")
    for number in range(12):
        (folder / RED / f"{number}.png").rename(folder / GREEN / f"mislabelled-{number}.png")
    (folder / BLUE).rename(folder / BLUE.upper())
    write(folder, {"fig/1.png": photo("fig"), f"{RED}/bad.png": b"no"})
    result = run("evaluate", model, "new", "--json")

    files = [file for file in folder.glob("*/*") if file.parent.name != "fig" and file.stem != "bad"]
    truth = [file.parent.name.lower() for file in files]
    predicted = [plain.card.classes[at] for at in plain_probabilities(plain, files).argmax(1)]
    assert (
        result["accuracy_low"]
        < result["accuracy"]
        == accuracy_score(truth, predicted)
        < result["accuracy_high"]
    )
    assert result["macro_f1"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    mistaken = confusion_matrix(truth, predicted, labels=[GREEN, RED])[0, 1]
    assert {"true": GREEN, "predicted": RED, "count": mistaken} in result["confusion"]
    assert (result["images"], result["unknown_classes"]) == (90, {"fig": 1})

    logged = store.get_run(result["run_id"])
    assert logged.info.status == "FINISHED"
    for name in ("accuracy", "macro_f1", "calibration_error"):
        assert logged.data.metrics[name] == result[name]
    artifacts = Path(store.download_artifacts(result["run_id"], "", str(tmp_path)))
    assert (artifacts / "figures/confusion_matrix.png").exists()
    assert set(pd.read_csv(artifacts / "left_out.csv")["path"]) == {"fig/1.png", f"{RED}/bad.png"}


def test_a_run_file_scores_as_its_evaluation_did(run, store, model, photos, tmp_path):
    table = f"""file,species,observation,organ
        a.png,{GREEN},1,leaf\nb.png,{GREEN},1,leaf_\nc.png,{GREEN},1,flower (old)\nd.png,{RED},,leaf\n"""
    write(tmp_path / "set", copies(photos, a=GREEN, b=GREEN, c=RED, d=BLUE) | {"labels.csv": table})
    other = model_folder(tmp_path / "other", tiny_classifier("vgg16_top", dict(reversed(COLOURS.items()))))
    shown = run("evaluate", model, "set", "--with", other, "--run-file", "run.txt")
    assert "Accuracy 50.0%" in shown
    metrics = store.get_run(shown.split("Logged as run ")[1][:32]).data.metrics
    assert (metrics["image_count_leaf"], metrics["observation_count"], metrics["observation_top1"]) == (
        3,
        2,
        0.5,
    )
    assert run("score", "run.txt", "set/labels.csv", "--json")["mrr"] == metrics["observation_mrr"]


@pytest.mark.parametrize(
    "names",
    [
        [f"{GREEN}/a.png"],
        [f"{GREEN}/p1/a.png", f"{GREEN}/p2/a.png"],
        [f"val/{GREEN}/a.png", f"test/{GREEN}/a.png"],
    ],
)
def test_one_class_and_too_few_photos_to_split(model, photos, tmp_path, names):
    write(tmp_path, {name: (photos / GREEN / f"{at}.png").read_bytes() for at, name in enumerate(names)})
    scores = evaluate(model, tmp_path).by_image.overall
    assert (scores.count, scores.top1) == (len(names), 1)


def test_a_table_of_one_class(model, photos, tmp_path):
    write(tmp_path, copies(photos, a=GREEN) | {"labels.csv": f"file,label\na.png,{GREEN}\n"})
    assert evaluate(model, tmp_path).by_image.overall.top1 == 1


def test_sub_folders_as_observations(model, tmp_path):
    write(tmp_path, {name: photo(name) for name in (f"{each}/p/{n}.png" for each in COLOURS for n in (1, 2))})
    assert evaluate(model, tmp_path, group_by="subfolder").by_observation.overall.count == 3


def test_an_observation_of_two_species_is_not_averaged(model, photos, tmp_path):
    table = f"file,label,observation\na.png,{GREEN},1\nb.png,{RED},1\n"
    evaluation = evaluate(model, write(tmp_path, copies(photos, a=GREEN, b=RED) | {"labels.csv": table}))
    assert evaluation.by_observation.overall.count == 2
    assert "different labels" in " ".join(evaluation.notes)


def test_no_class_in_common(model, tmp_path):
    with pytest.raises(UserError, match=r"does not know \(fig, oat\).*of its classes"):
        evaluate(model, write(tmp_path, {"fig/1.png": photo("1"), "oat/2.png": photo("2")}))
