import codecs
import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.commands import COLOURS, PROJECT
from tests.models import model_folder, plain_probabilities, tiny_classifier
from tests.trainers.data.photos import photo, write, zipped
from trainers.errors import UserError
from trainers.store import open_store

FILES = {name: photo(name) for name in ("one/a.png", "one/b.png", "two/c.png")}


def shares(entry):
    by_label = {choice["label"]: choice["probability"] for choice in entry["top"]}
    return [by_label[label] for label in COLOURS]


def test_each_photo_gets_the_plain_models_answer(run, model, plain, photos):
    answers = run("predict", model, photos, "--json")
    expected = plain_probabilities(plain, [entry["path"] for entry in answers])
    assert len(answers) == 90
    assert np.array([*map(shares, answers)]) == pytest.approx(expected, abs=1e-5)
    assert [entry["label"] for entry in answers] == [list(COLOURS)[at] for at in expected.argmax(1)]


def test_unsure_follows_the_models_threshold(run, plain, photos, tmp_path):
    confidence = np.sort(plain_probabilities(plain, sorted(photos.glob("007/*"))).max(1))
    model = model_folder(tmp_path / "model", tiny_classifier(unsure_below=float(confidence[9:11].mean())))
    assert run("predict", model, photos / "007").count("unsure") == 10
    assert "30 photos, 10 unsure" in run.stderr


def test_files_folders_archives_and_s3_agree(run, model, tmp_path, bucket):
    write(tmp_path / "set", FILES), write(tmp_path, {"set.zip": zipped(FILES)})
    for name, content in (FILES | {"set.zip": zipped(FILES), "bad.jpg": b"no"}).items():
        open_store(remote := f"s3://{bucket}/field").write(name, content)
    places = ["set", "set.zip", remote, f"{remote}/set.zip"]
    answers = run(
        "predict",
        model,
        *places,
        "set/one/a.png",
        f"{remote}/one/a.png",
        f"{remote}/absent",
        "s3://no-bucket",
        "--json",
    )
    paths = [f"{place}/{name}" for place in places for name in FILES] + [
        "set/one/a.png",
        f"{remote}/one/a.png",
    ]
    assert [entry["path"] for entry in answers] == paths
    assert np.array([*map(shares, answers)]) == pytest.approx(
        np.array([*map(shares, answers[:3] * 4 + answers[:1] * 2)]), abs=1e-5
    )
    assert f"Skipped {remote}/bad.jpg" in run.stderr
    assert f"Skipped {remote}/absent" in run.stderr
    assert "Skipped s3://no-bucket" in run.stderr


def test_what_cannot_be_read_is_named_and_stops_nothing(run, model, tmp_path):
    bad = {"set/cut.png": photo("x")[:60], "set/empty.jpg": b"", "broken.zip": b"PK"}
    bad["refused.zip"] = zipped({"../a.png": photo("a")})
    write(tmp_path, bad | {"set/good.png": photo("good")})
    (tmp_path / "set/loop.jpg").symlink_to("loop.jpg")
    answers = run("predict", model, "set", "broken.zip", "refused.zip", "absent.jpg", "--json")
    assert [entry["path"] for entry in answers] == ["set/good.png"]
    for name in (*bad, "absent.jpg", "set/loop.jpg"):
        assert f"Skipped {name}: " in run.stderr
    with pytest.raises(UserError, match="No photo could be read"):
        run("predict", model, "set/empty.jpg", "--csv", "out.csv")
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(UserError, match=r"absent\.jpg: No such file"):
        run("predict", model, "absent.jpg")


def test_files_that_are_passed_over_are_counted(run, model, tmp_path):
    write(tmp_path, FILES | dict.fromkeys(["a.CR2", "one/b.cr2", "more.zip", "a.xml", "labels.csv"], b""))
    run("predict", model, ".")
    assert "Passed over in .: 2 .cr2, 1 .zip. " in run.stderr


@pytest.mark.parametrize("option", ["--csv", "--run-file"])
def test_a_result_goes_to_a_regular_local_file(run, model, tmp_path, monkeypatch, option):
    write(tmp_path, FILES), os.mkfifo("pipe"), Path("loop").symlink_to("loop")
    for name in ["s3://bucket/x.csv", "pipe", "loop", "one", "new/", "/dev/stdout"] + ["-"] * (
        option != "--csv"
    ):
        with pytest.raises(UserError, match="Give the name of a local file"):
            run("predict", model, "one", option, name)
    assert {each.name for each in tmp_path.iterdir()} == {"one", "two", "pipe", "loop"}

    monkeypatch.setenv("HOME", str(tmp_path / "two"))
    Path("two/link.csv").symlink_to("real.csv")
    run("predict", model, "one", f"{option}=~/link.csv")
    assert Path("two/link.csv").is_symlink()
    assert Path("two/real.csv").read_bytes().startswith(codecs.BOM_UTF8) == (option == "--csv")


def test_names_stay_text(run, model, tmp_path, monkeypatch):
    monkeypatch.setattr("deploy.prediction.outputs.CSV_CHUNK", 2)
    names = ["=cmd.png", "\x1b[2J.png", os.fsdecode(b"gr\xf8nn.png"), 'a,"b".png']
    write(tmp_path, {name: photo("x") for name in names})
    rows = list(csv.DictReader(io.StringIO(run("predict", model, *names, "--csv", "-", "--top-k", 2))))
    assert [row["path"] for row in rows] == ["'=cmd.png", "\x1b[2J.png", "gr\\udcf8nn.png", 'a,"b".png']
    assert list(rows[0]) == ["path", "label", "probability", "unsure", "label_2", "probability_2"]
    assert "\\x1b[2J.png" in run("predict", model, ".")
    assert {entry["path"] for entry in run("predict", model, ".", "--json")} == {
        f"./{name}" for name in names
    }


@pytest.mark.parametrize("option", ["--csv", "--run-file"])
def test_only_an_earlier_result_is_overwritten(run, model, tmp_path, option):
    write(tmp_path, FILES | {"labels.csv": "path,label\none/a.png,oat\n"})
    run("predict", model, "one", option, "out.csv"), run("predict", model, "two", option, "out.csv")
    assert "two/c.png" in (tmp_path / "out.csv").read_text()
    for name in ("labels.csv", "one/a.png"):
        with pytest.raises(UserError, match="Choose another name"):
            run("predict", model, "one", option, name)
    with pytest.raises(UserError, match="Cannot write"):
        run("predict", model, "one", option, "labels.csv/out.csv")


@pytest.mark.parametrize("source", ["folders", "xml", "plants.csv"])
def test_an_observation_is_the_mean_of_its_photos(run, model, plain, tmp_path, source):
    records = {
        f"{name[:-4]}.xml": f"<Image><ObservationId>{name[:3]}</ObservationId></Image>" for name in FILES
    }
    write(tmp_path / "set", FILES | records)
    write(
        tmp_path,
        {"plants.csv": "File;Observation\nc;two\nset/one/a.png;one\none\\B.PNG;one\nelse.png;three\n"},
    )
    one, two = run("predict", model, "set", "--observations", source, "--json", "--run-file", "run.txt")
    assert (one["observation"], one["paths"]) == ("one", ["set/one/a.png", "set/one/b.png"])
    assert shares(one) == pytest.approx(plain_probabilities(plain, one["paths"]).mean(0), abs=1e-5)
    rows = [line.split(";") for line in (tmp_path / "run.txt").read_text().splitlines()]
    assert [(row[0], row[1], int(row[3])) for row in rows] == [
        (entry["observation"], choice["label"], rank)
        for entry in (one, two)
        for rank, choice in enumerate(entry["top"], start=1)
    ]


def test_a_run_file_answers_every_row_of_its_table(run, model, tmp_path):
    table = "file,observation,species\none/a.png,1,007\none/b.png,1,007\ntwo/c.png,,007\n,,007\n"
    write(tmp_path / "set", FILES | {"labels.csv": table})
    run("predict", model, "set", "--observations", "set/labels.csv", "--run-file", "run.txt")
    scores = run("score", "run.txt", "set/labels.csv", "--json")
    assert (scores["observations"], scores["unanswered"], scores["unknown"]) == (2, 0, 0)


def test_an_ensemble_of_two_families(run, model, plain, tmp_path):
    other = tiny_classifier("hgo", dict(reversed(COLOURS.items())))
    write(tmp_path, FILES), model_folder(tmp_path / "hgo", other)
    (entry,) = run("predict", model, "two", "--with", "hgo", "--fusion", "max", "--json")
    highest = np.maximum(
        plain_probabilities(plain, ["two/c.png"])[0], plain_probabilities(other, ["two/c.png"])[0, ::-1]
    )
    assert shares(entry) == pytest.approx(highest / highest.sum(), abs=1e-5)


def test_a_models_folder_needs_no_ray_mlflow_or_compiler(model, photos):
    command = [sys.executable, "-X", "importtime", "-m", "deploy", "predict", model, photos / "007/0.png"]
    result = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "torch" in imported
    assert not imported & {"ray", "mlflow", "boto3", "matplotlib", "torch._dynamo"}
