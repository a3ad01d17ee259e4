import numpy as np
import pytest

from tests.trainers.data.photos import photo, photos, write
from trainers.data.dataset import prepare_dataset
from trainers.data.decoding import decode_image
from trainers.data.material import Material
from trainers.errors import UserError
from trainers.training_settings import TrainingSettings


def material(source, **given):
    settings = TrainingSettings(image_size=32, **{name: str(value) for name, value in given.items()})
    return Material(prepare_dataset(str(source), settings), settings)


def everything(images):
    return {image.tobytes() for image in images.read(np.arange(len(images)))}


def table(folder, header, cells):
    """Twenty photos each of oat and rye; `cells` fills a photo's last column from its number."""
    rows = [f"{label}{n}.png,{label},{cells(n)}" for label in ("oat", "rye") for n in range(20)]
    files = {row.split(",")[0]: photo(row.split(",")[0]) for row in rows}
    return write(folder, files | {"labels.csv": "\n".join([f"file,species,{header}", *rows])})


@pytest.fixture
def trusted(tmp_path):
    return write(tmp_path / "trusted", photos("oat", "rye", each=50))


def test_a_fraction_is_of_each_class_and_leaves_validation_whole(trusted):
    whole, tenth, least = (material(trusted, train_fraction=each).splits() for each in (1, 0.1, 0.001))
    assert [np.bincount(each.train.labels).tolist() for each in (whole, tenth, least)] == [
        [40, 40],
        [4, 4],
        [1, 1],
    ]
    assert everything(least.train) < everything(tenth.train) < everything(whole.train)
    assert everything(tenth.validation) == everything(whole.validation)
    assert len(material(trusted, train_fraction=0.1).seen()) == 8


def test_noisy_photos_only_train_weigh_less_and_never_bring_a_held_out_photo_back(trusted, tmp_path):
    noisy = write(tmp_path / "web", photos("oat", "rye", each=60) | photos("teff"))
    alone, both = material(trusted).splits(), material(trusted, noisy_data=noisy, noisy_weight=0.25)
    splits = both.splits()
    assert sorted(splits.train.weights) == [0.25] * 20 + [1] * 80
    new = photos("oat", "rye", each=10, start=50).values()
    assert everything(splits.train) == everything(alone.train) | {
        decode_image(each, 32).tobytes() for each in new
    }
    for held_out in ("validation", "test"):
        assert everything(getattr(splits, held_out)) == everything(getattr(alone, held_out))
    assert "teff" in " ".join(both.notes())
    assert both.digest != material(trusted).digest
    only = material(trusted, noisy_data=noisy, train_on="noisy").splits()
    assert (len(only.train), only.train.weights) == (100, None)
    assert not everything(only.train) & (everything(alone.test) | everything(alone.validation))


def test_other_photos_of_a_held_out_observation_do_not_come_in_through_a_side_set(tmp_path):
    main = table(tmp_path / "main", "observation", str)
    web = write(tmp_path / "web", {f"{n}.png": photo(f"web {n}") for n in range(20)})
    (web / "labels.csv").write_text(
        "file,species,observation,trusted\n" + "".join(f"{n}.png,oat,{n},no\n" for n in range(20))
    )
    both = material(main, noisy_data=web)
    assert set(both.training_photos["observation"]) == set(both.dataset.photos("train")["observation"])
    assert len(both.training_photos) == 32 + 16
    assert "held-out photos or observations: 4" in " ".join(both.notes())


def test_a_table_of_organs_needs_no_species_and_a_mistake_names_its_option(tmp_path, trusted):
    organs = write(tmp_path / "organs", {f"{n}.png": photo(f"organ {n}") for n in range(4)})
    (organs / "labels.csv").write_text("file,organ\n0.png,leaf\n1.png,leaf\n2.png,stem\n3.png,stem\n")
    for source in (organs, organs / "labels.csv"):
        assert material(trusted, model="hgo", organ_data=source).notes() == [
            "Organs to learn: leaf (2), stem (2)."
        ]
    with pytest.raises(UserError, match="That is --noisy-data"):
        material(trusted, noisy_data=organs / "labels.csv").splits()


def test_a_table_may_say_which_photos_are_trusted(tmp_path, trusted):
    mixed = table(tmp_path / "mixed", "trusted", lambda number: "yes" if number < 10 else "no")
    assert [len(material(mixed, train_on=each).splits().train) for each in ("both", "trusted", "noisy")] == [
        36,
        16,
        20,
    ]
    with pytest.raises(UserError, match="No noisy photo"):
        material(trusted, train_on="noisy").splits()


def test_organ_labels_may_cover_some_photos_or_come_from_another_set(tmp_path, trusted):
    hgo = {"model": "hgo", "width": 0.125}
    partly = table(
        tmp_path / "partly", "organ", lambda number: ("Leaf Scan", "leafscan", "flower", "")[number % 4]
    )
    splits = material(partly, **hgo).splits()
    assert splits.organs == ("flower", "leafscan")
    assert everything(splits.by_organ.train) < everything(splits.train)

    organs = write(tmp_path / "organs", photos("fruit", "stem"))
    borrowed = material(trusted, organ_data=organs, **hgo)
    by_organ = borrowed.splits().by_organ
    assert (by_organ.classes, len(by_organ.train), len(by_organ.validation)) == (("fruit", "stem"), 18, 2)
    assert len(borrowed.seen()) == 80 + 18
    with pytest.raises(UserError, match=r"no training photo has one.*--organ-data"):
        material(trusted, **hgo).splits()


def test_the_real_plantclef_set_is_split_by_observation(real_data):
    flora = material(real_data / "plantclef2015", model="hgo")
    observed = flora.dataset.manifest.query("observation != ''")
    assert observed.groupby("observation")["split"].nunique().max() == 1
    assert flora.splits().organs == ("flower", "leaf")
    with pytest.raises(UserError, match="all are 'leaf'"):
        material(real_data / "imageclef2013", model="hgo").splits()
