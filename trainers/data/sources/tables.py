"""A label table: a row for each photo, wherever below the dataset's folder that photo is."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from trainers.data.census import TEST
from trainers.data.settings import DataSettings
from trainers.data.sources.columns import HEADINGS, known_headings, read_column
from trainers.data.sources.listing import (
    PHOTO_NAME,
    Listing,
    Photo,
    is_clutter,
    is_photo,
    split_in_path,
    split_named,
    splits_among,
    walk,
)
from trainers.data.sources.sheets import Sheet, heading, read_sheet
from trainers.errors import UserError
from trainers.wording import counted, some_of

TRUSTED = {
    **dict.fromkeys(("", "1", "true", "yes", "y", "trusted"), True),
    **dict.fromkeys(("0", "false", "no", "n", "noisy"), False),
}


class PhotoFinder:
    """Finds the file that a table's cell means, as a path relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, name: str, table: Path) -> list[str]:
        """Where it is written to be; or else each photo whose path ends like it, or it like that path."""
        slashed = name.replace("\\", "/")
        for exact in (table.parent / slashed, self.root / slashed, self.root / name):
            if os.path.isfile(exact):  # noqa: PTH113 - Path.is_file raises on an overlong name
                return [os.path.relpath(exact, self.root)]
        return self._namesakes.find(slashed)

    @cached_property
    def _namesakes(self) -> "Namesakes":
        return Namesakes(walk(self.root))


class Namesakes:
    """Finds each photo whose path ends like a name, or the name like that path."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem = defaultdict(list)
        for path in filter(is_photo, paths):
            self._by_stem[_stem(path)].append(path)

    def find(self, name: str) -> list[str]:
        wanted = _comparable(name)
        return [
            path
            for path in self._by_stem.get(_stem(name), [])
            if (found := _comparable(path if is_photo(name) else PHOTO_NAME.sub("", path))).endswith(wanted)
            or wanted.endswith(found)
        ]


def _stem(path: str) -> str:
    return PHOTO_NAME.sub("", _comparable(path).rpartition("/")[2])


def _comparable(path: str) -> str:
    """With a leading slash, so that only whole folder names match; blind to case, as Windows and macOS are."""
    return posixpath.normpath("/" + unicodedata.normalize("NFC", path).casefold().lstrip("/"))


def open_table(path: Path, settings: DataSettings) -> Sheet:
    return read_sheet(path, known_headings(settings), settings.sheet)


def read_tables(sheets: list[Sheet], finder: PhotoFinder, settings: DataSettings) -> Listing:
    """Several tables are one for each split, as their names say."""
    listing = Listing(finder.root)
    splits = splits_among({sheet.path.stem for sheet in sheets}) if len(sheets) > 1 else {}
    for sheet in sheets:
        _read_rows(sheet, splits.get(sheet.path.stem, ""), finder, settings, listing)
    if not listing.photos and any(file.reason.endswith("missing") for file in listing.skipped):
        raise UserError(
            f"None of the files in {sheets[0].path}, such as {listing.skipped[0].path}, is in or below "
            f"{finder.root}. Give the photos' folder as the dataset, and the table with --label-table."
        )
    distinct = list(dict.fromkeys(listing.photos))
    if repeats := len(listing.photos) - len(distinct):
        listing.notes.append(f"Counted once: {counted(repeats, 'row')} repeating an earlier one.")
    listing.photos = distinct
    return listing


def _read_rows(
    sheet: Sheet, default_split: str, finder: PhotoFinder, settings: DataSettings, listing: Listing
) -> None:
    columns = [read_column(sheet, role, settings) for role in HEADINGS]
    unlabelled = []
    for number, name, label, group, observation, organ, split, trusted in zip(
        sheet.rows, *columns, strict=True
    ):
        where = f"row {number} of {sheet.path.name}"
        if split and not split_named(split):
            raise UserError(
                f"The split in {where} is '{split}', not train, validation or test. "
                "Correct it, or use --split-column none."
            )
        if trusted.casefold() not in TRUSTED:
            raise UserError(f"The trusted cell in {where} is '{trusted}'. Write yes or no.")
        split = split_named(split) or default_split
        slashed = name.replace("\\", "/")
        if not name:
            listing.skip(where, "no file name")
        elif not label and (split or split_in_path(slashed)) == TEST:
            unlabelled.append(name)
        elif not label:
            listing.skip(name, "no label")
        elif is_clutter(posixpath.basename(slashed)):
            continue
        elif path := _the_one(finder.find(name, sheet.path), name, label, where):
            if not split and settings.split_column != "none":
                split = split_in_path(path)
            subfolder = _subfolder(path, label)
            trust = TRUSTED[trusted.casefold()]
            listing.photos.append(
                Photo(path, label, split, group, observation, organ.lower(), trust, subfolder)
            )
        else:
            listing.skip(slashed, "named in the table, but missing")
    if unlabelled:
        listing.notes.append(f"Left out {counted(len(unlabelled), 'test photo')} without a label.")


def _subfolder(path: str, label: str) -> str:
    """The folder inside the class folder or, without a class folder, the photo's own."""
    folders = [folder for folder in path.split("/")[:-1] if not split_named(folder)]
    names = list(map(heading, folders))
    below = folders[names.index(heading(label)) + 1 :] if heading(label) in names else folders[-1:]
    return below[0] if below else ""


def _the_one(paths: list[str], name: str, label: str, where: str) -> str | None:
    if len(paths) > 1:
        in_class_folder = [path for path in paths if label in path.split("/")[:-1]]
        if len(in_class_folder) != 1:
            raise UserError(
                f"{name}, in {where}, could be any of {some_of(paths, 3)}. Write its folder in the table, or "
                "give the right folder as the dataset and the table with --label-table."
            )
        return in_class_folder[0]
    return paths[0] if paths else None
