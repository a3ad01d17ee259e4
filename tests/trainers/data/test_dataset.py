import os
import pickle
import shutil

import numpy as np
import pytest
from PIL import PngImagePlugin

from tests.trainers.data.photos import column, notes, photo, photos, prepare, reasons, write
from trainers.data.dataset import open_dataset
from trainers.data.decoding import decode_image
from trainers.errors import UserError


def test_each_image_comes_with_its_own_label(tmp_path):
    dataset = prepare(write(tmp_path, photos("oat", "rye")))
    splits = pickle.loads(pickle.dumps(open_dataset(dataset.folder).splits()))
    assert dataset.census.splits == {"train": 16, "validation": 2, "test": 2}
    for name in dataset.census.splits:
        images, rows = getattr(splits, name), dataset.photos(name)
        expected = [decode_image(tmp_path / path, 32) for path in rows["path"]]
        assert np.array_equal(images.read(np.arange(len(images))), expected)
        assert [splits.classes[label] for label in images.labels] == [path[:3] for path in rows["path"]]


def test_the_digest_follows_contents_labels_and_split_but_no_path(tmp_path, monkeypatch):
    files = photos("oat", "rye")
    digest = prepare(write(tmp_path / "a", files)).census.digest
    assert prepare(tmp_path / "a", seed=1).census.digest != digest
    relabelled = {name.replace("rye", "wheat"): content for name, content in files.items()}
    assert prepare(write(tmp_path / "b", relabelled)).census.digest != digest

    monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path / "another machine"))
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "c", {name.replace("/", "/x"): files[name] for name in reversed(files)})
    census = prepare("c", image_size=40).census
    assert (census.digest, census.source) == (digest, str(tmp_path / "c"))


def test_unreadable_files_are_named_and_the_users_files_left_alone(tmp_path):
    write(tmp_path, photos("oat", "rye") | {"oat/empty.jpg": b"", "oat/stray": b"text", "gone/1.jpg": b""})
    (tmp_path / "rye/link.jpg").symlink_to("nowhere")
    before = {path: path.lstat().st_ctime_ns for path in tmp_path.rglob("*")}
    dataset = prepare(tmp_path)
    assert reasons(dataset) == {
        "gone/1.jpg": "empty file",
        "oat/empty.jpg": "empty file",
        "oat/stray": "not an image in a known format, or cut short",
        "rye/link.jpg": "missing",
    }
    assert "these classes are left out: gone" in notes(dataset)
    assert before == {path: path.lstat().st_ctime_ns for path in tmp_path.rglob("*")}


def test_many_unreadable_files_stop_the_run(tmp_path):
    pointers = {f"oat/p{number}.jpg": "version https://git-lfs.github.com/spec/v1" for number in range(9)}
    write(tmp_path, photos("oat", "rye") | pointers)
    with pytest.raises(UserError, match=r"9 of the 29 .*git lfs pull.*--max-unreadable"):
        prepare(tmp_path)
    assert prepare(tmp_path, max_unreadable=0.5).census.images == 20


def test_identical_images_stay_together_and_disputed_ones_are_reported(tmp_path):
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Author", "someone")
    originals = photos("oat", each=20)
    copies = {name.replace("/", "/copy "): photo(name, pnginfo=tags) for name in originals}
    dataset = prepare(write(tmp_path, originals | copies | photos("rye") | {"rye/x.png": photo("oat/3.png")}))
    splits = column(dataset, "split")
    assert len(dataset.census.duplicates) == 20
    assert all(len({splits[path] for path in paths}) == 1 for paths in dataset.census.duplicates)
    assert "oat/3.png (oat) = oat/copy 3.png (oat) = rye/x.png (rye)" in notes(dataset)


def test_a_leak_in_the_users_split_is_kept_out_of_the_figures(tmp_path):
    files = photos("train/oat", "train/rye", "test/oat", "test/rye") | {
        "test/oat/x.png": photo("train/oat/1.png")
    }
    dataset = prepare(write(tmp_path, files))
    assert dataset.census.leaked == ["test/oat/x.png"]
    assert len(dataset.splits().test) == 20
    assert "Your split leaks" in notes(dataset)


@pytest.mark.parametrize("option", [{"group_by": "subfolder"}, {"group_pattern": r"/plant(\d+)/"}])
def test_plants_that_the_user_names_never_straddle(tmp_path, option):
    write(tmp_path, photos(*(f"{label}/plant{plant}" for label in "ab" for plant in range(10)), each=3))
    assert "--group-by subfolder" in notes(prepare(tmp_path))
    manifest = prepare(tmp_path, **option).manifest
    assert (manifest.groupby(manifest["path"].str.split("/").str[1])["split"].nunique() == 1).all()
    assert manifest["split"].value_counts().to_dict() == {"train": 48, "validation": 6, "test": 6}


def test_small_classes_and_imbalance_are_stated(tmp_path):
    dataset = prepare(
        write(tmp_path, photos("common", each=30) | photos("one", each=1) | photos("two", each=2))
    )
    assert (
        "for validation or test, so these classes are trained on but missing from those figures: one"
        in notes(dataset)
    )
    assert "for test, so these classes are trained on but missing from those figures: two" in notes(dataset)
    assert "--balance" in notes(dataset)


def test_labels_that_differ_in_case_need_a_decision(tmp_path):
    write(tmp_path, photos("Aa", "b") | photos("aa", each=4))
    with pytest.raises(UserError, match=r"Aa and aa.*--label-case"):
        prepare(tmp_path)
    assert prepare(tmp_path, label_case="merge").census.classes == {"Aa": 14, "b": 10}
    assert prepare(tmp_path, label_case="keep").census.classes == {"Aa": 10, "aa": 4, "b": 10}


@pytest.mark.parametrize(
    ("files", "option", "message"),
    [
        ({}, {}, "no photos"),
        (photos("oat"), {}, "only one class, oat"),
        (photos("."), {}, "have no labels"),
        (photos("oat", "rye", each=2), {}, "No photo is left for the test split"),
        (photos("oat", "rye"), {"group_pattern": "plant"}, "finds no plant"),
        (photos("oat", "rye"), {"keep_split": os.devnull}, "is empty"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, files, option, message):
    with pytest.raises(UserError, match=message):
        prepare(write(tmp_path, files), **option)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean weedling"):
        prepare("weedlings")


def test_added_photos_move_no_others_here_or_with_the_manifest_elsewhere(tmp_path, monkeypatch):
    root = write(tmp_path / "set", photos("oat", "rye", each=20))
    before = column(prepare(root), "split")
    write(root, photos("oat", "rye", each=60, start=20) | {"oat/0.png": photo("retouched")})
    grown = prepare(root)
    assert before.items() <= column(grown, "split").items()
    assert grown.census.splits == {"train": 128, "validation": 16, "test": 16}
    assert "--keep-split" in notes(grown)
    assert prepare(root).folder == grown.folder

    grown.manifest.to_csv(tmp_path / "manifest.csv", index=False)
    monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path / "another machine"))
    elsewhere = shutil.copytree(root, tmp_path / "elsewhere")
    assert prepare(elsewhere, keep_split=str(tmp_path / "manifest.csv")).census.digest == grown.census.digest


def test_the_demo_is_synthetic_and_the_same_in_every_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("trainers.data.sources.demo.IMAGES_PER_CLASS", 10)
    census = prepare("demo").census
    assert (census.synthetic, census.images, census.duplicates) == (True, 60, [])
    assert "synthetic" in census.name
    monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path))
    assert prepare("demo").census == census
