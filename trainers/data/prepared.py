"""A prepared dataset: a folder that never changes, with a census, a manifest and the pixels."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from trainers.data.cache import Entry, key_of
from trainers.data.census import SPLITS, Census
from trainers.data.labelled import LabelledImages, Pixels, Splits
from trainers.data.pixels import PIXELS, PixelFile
from trainers.errors import UserError

CENSUS, MANIFEST = "census.json", "manifest.parquet"
FOLDER_NAME = re.compile(r"[0-9a-f]{32}-\d+px-[0-9a-f]{8}")


@dataclass(frozen=True)
class Dataset:
    folder: Path
    census: Census

    @cached_property
    def manifest(self) -> pd.DataFrame:
        """A photo a row: path, label, split, group, observation, organ, trusted, leaked, content, look, row."""
        return pd.read_parquet(self.folder / MANIFEST)

    def photos(self, split: str) -> pd.DataFrame:
        """The manifest's rows for the images of `splits()`, in their order, which file names do not affect."""
        manifest = self.manifest
        return manifest[(manifest["split"] == split) & ~manifest["leaked"]].sort_values(["content", "label"])

    @cached_property
    def pixels(self) -> PixelFile:
        return PixelFile(self.folder / PIXELS, self.census.image_size)

    def splits(self) -> Splits:
        classes = pd.Index(self.census.classes)
        train, validation, test = (labelled(self.pixels, self.photos(split), classes) for split in SPLITS)
        return Splits(tuple(classes), train, validation, test)


def labelled(
    pixels: Pixels, photos: pd.DataFrame, classes: pd.Index, column: str = "label"
) -> LabelledImages:
    """Rows of a manifest as images, each numbered by its place among `classes`."""
    labels = classes.get_indexer(photos[column]).astype(np.int64)
    return LabelledImages(pixels, photos["row"].to_numpy(np.int64, copy=True), labels)


def open_dataset(folder: Path) -> Dataset:
    try:
        return Dataset(folder, Census.model_validate_json((folder / CENSUS).read_bytes()))
    except FileNotFoundError:
        raise UserError(
            f"There is no prepared dataset in {folder}: the cache was cleared, or it is another machine's. "
            "Run again with the original dataset."
        ) from None


def save_dataset(census: Census, manifest: pd.DataFrame, pixels: Path) -> Dataset:
    def write(folder: Path) -> None:
        (folder / CENSUS).write_text(census.model_dump_json(indent=2), encoding="utf-8")
        manifest.to_parquet(folder / MANIFEST, index=False)
        try:
            (folder / PIXELS).hardlink_to(pixels)
        except OSError:  # exFAT and some network disks have no links.
            shutil.copyfile(pixels, folder / PIXELS)

    # The digest leaves out file names and skipped files, which this folder also records.
    edition = key_of(census.model_dump_json(), hash_rows(manifest))[:8]
    name = f"{census.digest}-{census.image_size}px-{edition}"
    return open_dataset(Entry("datasets", name, census.source).built(write))


def hash_rows(table: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for row in table.itertuples(index=False, name=None):
        digest.update(ascii(row).encode())
    return digest.hexdigest()[:32]
