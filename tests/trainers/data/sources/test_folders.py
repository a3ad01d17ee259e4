import unicodedata

import pytest

from tests.trainers.data.photos import column, notes, photo, photos, prepare, reasons, write
from trainers.errors import UserError

PLAIN = {"train": 16, "validation": 2, "test": 2}
TEST_SUPPLIED = {"train": 18, "validation": 2, "test": 20}


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["outer/inner/oat", "outer/inner/rye"], PLAIN),
        (["oat/2024/june", "rye/2025"], PLAIN),
        (["train/oat", "train/rye", "test"], PLAIN),
        (["train/oat", "train/rye", "test/unknown", "samples"], PLAIN),
        (["oat", "rye", "test"], PLAIN),
        (["w/Train/oat", "w/Train/rye", "w/Test/oat", "w/Test/rye"], TEST_SUPPLIED),
        (["train/train/oat", "train/train/rye", "test/test/oat", "test/test/rye"], TEST_SUPPLIED),
        (["oat/train", "rye/train", "oat/test", "rye/test"], TEST_SUPPLIED),
        (["oat/leaf/train", "rye/leaf/train", "oat/leaf/test", "rye/leaf/test"], TEST_SUPPLIED),
        (["seg_train/oat", "seg_train/rye", "seg_test/oat", "seg_test/rye"], TEST_SUPPLIED),
        (["Train2017/oat", "Train2017/rye", "MyTestSet/oat", "MyTestSet/rye"], TEST_SUPPLIED),
        (["train/oat", "train/rye", "train_augmented/oat", "test/oat", "test/rye"], TEST_SUPPLIED),
        (["train/oat", "train/rye", "valid/oat/day1"], {"train": 18, "validation": 10, "test": 2}),
        (["train/oat", "train/rye", "val/oat", "test/rye"], {"train": 20, "validation": 10, "test": 10}),
    ],
)
def test_layouts(tmp_path, folders, splits):
    dataset = prepare(write(tmp_path, photos(*folders)))
    assert (list(dataset.census.classes), dataset.census.splits) == (["oat", "rye"], splits)
    assert all(label in path.split("/") for path, label in column(dataset, "label").items())
    assert all(split == "test" for path, split in column(dataset, "split").items() if "test/" in path.lower())


def test_clutter_is_not_data(tmp_path):
    clutter = photos("__MACOSX/oat", ".git", "oat/.thumbnails") | {"oat/._1.png": b"x", "oat/Thumbs.db": b"x"}
    write(tmp_path, photos("oat", "rye") | clutter | {"oat/film.MOV": b"x", "cover.png": photo("cover")})
    (tmp_path / "empty").mkdir()
    (tmp_path / "oat/loop").symlink_to(tmp_path)
    dataset = prepare(tmp_path)
    assert dataset.census.classes == {"oat": 10, "rye": 10}
    assert reasons(dataset) == {"cover.png": "not in a class folder"}
    assert "1 × .mov" in notes(dataset)


def test_names_in_any_script_case_or_form(tmp_path):
    decomposed = unicodedata.normalize("NFD", "blé")
    odd = {"小麦/A.JPEG": photo("a", "JPEG"), "小麦/b.Jpg": photo("b", "WEBP"), "小麦/c": photo("c")}
    dataset = prepare(
        write(
            tmp_path,
            photos("train/blé", f"val/{decomposed}", "train/小麦")
            | {f"train/{name}": content for name, content in odd.items()},
        )
    )
    assert dataset.census.classes == {"blé": 20, "小麦": 13}


def test_weedling_photos_in_the_users_own_classes_keep_their_capture_days(tmp_path):
    species = {"grass": "WildOat", "broadleaf": "Canola"}
    names = [
        f"{label}/{name}2020040{day}-{shot}.jpg"
        for label, name in species.items()
        for day in "123"
        for shot in "ab"
    ]
    dataset = prepare(write(tmp_path, {name: photo(name) for name in names}), label_table="none")
    assert dataset.census.classes == {"broadleaf": 6, "grass": 6}
    assert dataset.manifest["group"].nunique() == 6


@pytest.mark.parametrize(
    "files",
    [
        photos("Original/oat", "Original/rye", "Augmented Images/oat", "Augmented Images/rye", each=3),
        photos("images/oat", "images/rye", "figures", each=3),
        photos("oat", "rye", "v2/oat", "v2/rye", each=3),
        photos("trial/oat", "trial/rye", each=30) | photos("figures", each=3),
    ],
)
def test_a_folder_that_could_be_a_class_or_a_wrapper_needs_a_decision(tmp_path, files):
    with pytest.raises(UserError, match=r"folder of the classes oat, rye.*--label-table none"):
        prepare(write(tmp_path, files))
    assert set(prepare(tmp_path, label_table="none").census.classes) == {name.split("/")[0] for name in files}


def test_weedling_keeps_its_capture_days_with_more_classes_or_a_table(tmp_path):
    names = [
        f"{name}/{name}2020040{day}-{shot}.jpg"
        for name in ("WildOat", "Canola")
        for day in "123"
        for shot in "ab"
    ]
    write(tmp_path, {name: photo(name) for name in names} | photos("Kochia", each=3))
    dataset = prepare(tmp_path)
    assert dataset.census.classes == {"Canola": 6, "Kochia": 3, "WildOat": 6}
    assert dataset.manifest["group"].nunique() == 9
    write(tmp_path, {"mine.csv": "file,label\n" + "".join(f"{name},{name[0]}\n" for name in names)})
    assert prepare(tmp_path / "mine.csv").manifest["group"].nunique() == 6


@pytest.mark.parametrize("source", ["x" * 300, "~no such user"])
def test_a_path_that_cannot_be_opened_gets_a_message(source):
    with pytest.raises(UserError, match="Cannot"):
        prepare(source, data_root=source)
