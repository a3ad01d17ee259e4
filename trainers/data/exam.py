"""Labelled photos to test models on: one split, or a whole set, however few its photos and classes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from trainers.data.census import Skipped
from trainers.data.dataset import prepare_dataset
from trainers.data.findings import require_photos
from trainers.data.framing import Framing
from trainers.data.grouping import find_ties, join_groups
from trainers.data.pixels import PixelFile, decode_files
from trainers.data.settings import DataSettings
from trainers.data.sieve import Sieve
from trainers.data.sources.layouts import list_photos
from trainers.data.sources.locating import locate
from trainers.data.staging import is_prepared


@dataclass(frozen=True)
class Framed:
    pixels: PixelFile
    index: pd.DataFrame
    """The `look` and `row` of each content."""

    def of(self, photos: pd.DataFrame) -> pd.DataFrame:
        """The photos with their `look` and `row` in this framing."""
        return photos.assign(**{name: photos["content"].map(self.index[name]) for name in ("look", "row")})


@dataclass(frozen=True)
class Exam:
    name: str
    source: str
    photos: pd.DataFrame
    """Among its columns: path, label, group, observation, organ, content."""
    framed: dict[Framing, Framed]
    skipped: list[Skipped]
    notes: list[str]


def whole_set(
    source: str, settings: DataSettings, framings: Sequence[Framing], classes: Collection[str]
) -> Exam:
    """`classes` are the model's. They tell a lone class folder from a folder that wraps the classes."""
    if is_prepared(source):
        return one_split(source, settings, framings, None)
    place = locate(source, settings)
    listing = list_photos(place.path, settings, classes)
    sieve = Sieve(listing, settings, place.source, require_photos)
    photos = sieve.readable()
    framed = {}
    for framing in framings:
        pixels, index = decode_files(listing.root, photos, framing, place.source)
        framed[framing] = Framed(PixelFile(pixels, framing.side), index := index.set_index("content"))
        photos = sieve.usable(photos.assign(problem=photos["content"].map(index["problem"])))
    if settings.group_by == "subfolder":
        plants = (photos["label"] + "/" + photos["subfolder"]).where(photos["subfolder"] != "", "")
        photos["observation"] = photos["observation"].where(photos["observation"] != "", plants)
    photos["group"] = join_groups(framed[framings[0]].of(photos), find_ties(photos, settings))["group"]
    notes = [*place.notes(len(photos), photos["label"].nunique()), *listing.notes]
    return Exam(place.name, place.source, photos, framed, listing.skipped, notes)


def one_split(source: str, settings: DataSettings, framings: Sequence[Framing], split: str | None) -> Exam:
    """One split alone, as a run with these settings makes it, or with None the whole manifest."""
    datasets = {framing: prepare_dataset(source, settings, framing) for framing in framings}
    framed = {
        framing: Framed(each.pixels, each.manifest.drop_duplicates("content").set_index("content"))
        for framing, each in datasets.items()
    }
    first = datasets[framings[0]]
    photos = first.photos(split) if split else first.manifest
    return Exam(first.census.name, first.census.source, photos, framed, first.census.skipped, [])
