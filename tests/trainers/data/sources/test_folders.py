import unicodedata

import pytest

from tests.trainers.data.photos import column, notes, photo, photos, prepare, reasons, write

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
