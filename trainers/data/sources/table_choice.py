"""Whether a table that lies in the dataset's folder is the one that labels it."""

import re
from pathlib import Path

from trainers.data.census import counted, some_of
from trainers.data.settings import DataSettings
from trainers.data.sources.columns import MissingColumn, read_column
from trainers.data.sources.listing import PHOTO_SUFFIX, Listing, is_photo, split_named
from trainers.data.sources.sheets import Sheet, is_table, is_workbook
from trainers.data.sources.tables import PhotoFinder, open_table, read_tables
from trainers.errors import UserError

CHOOSE = "name the right table with --label-table, or use --label-table none for class folders."


def prefer_table(by_folder: Listing, files: list[str], settings: DataSettings) -> Listing:
    """A table in the folder gives the labels, unless the folders give others: then the user must say."""
    finder = PhotoFinder(by_folder.root)
    has_classes = len({photo.label for photo in by_folder.photos}) > 1
    sheets = _label_tables(finder, files, has_classes, settings)
    if not sheets:
        if not by_folder.photos and by_folder.skipped:
            raise UserError(
                f"The photos in {by_folder.root}, such as {by_folder.skipped[0].path}, have no labels. "
                "Put them in a folder for each class, or give a label table."
            )
        return by_folder
    names = some_of(sheet.path.relative_to(by_folder.root).as_posix() for sheet in sheets)
    if len(sheets) > 1 and not all(split_named(sheet.path.stem) for sheet in sheets):
        raise UserError(f"Several tables could hold the labels ({names}): {CHOOSE}")
    by_table = read_tables(sheets, finder, settings)
    if has_classes:
        rows = {photo.path: photo for photo in by_table.photos}
        pairs = {
            (photo.label, rows[photo.path].label if photo.path in rows else None)
            for photo in by_folder.photos
        }
        if len(pairs) != len(dict(pairs)) or len(pairs) != len({label for _, label in pairs if label}):
            raise UserError(f"{names} and the folders beside it label the photos differently: {CHOOSE}")
    by_table.notes.insert(0, f"The labels come from {names}.")
    return note_unlisted(by_table, files)


def _label_tables(
    finder: PhotoFinder, files: list[str], has_classes: bool, settings: DataSettings
) -> list[Sheet]:
    """Beside class folders, only tables that name most of the photos count: not a sample submission."""
    sheets, failures = [], []
    for file in filter(is_table, files):
        try:
            sheet = open_table(finder.root / file, settings)
            read_column(sheet, "file", settings)
            # A manifest that `check` saved here, known by its `leaked` column, is of the dataset as it was.
            if len(set(read_column(sheet, "label", settings))) > 1 and "leaked" not in sheet.header:
                sheets.append(sheet)
        except MissingColumn as error:
            failures.append(error)
        except UserError as error:
            if not has_classes or _may_name_photos(finder.root / file):
                raise UserError(f"{error} If it is not the label table: {CHOOSE}") from error
    if failures and not sheets and not has_classes:
        raise failures[0]
    if has_classes and 2 * sum(len(sheet.rows) for sheet in sheets) <= sum(map(is_photo, files)):
        return []
    return sheets


def _may_name_photos(table: Path) -> bool:
    """A weather log that cannot be read is no reason to stop. A table of plants is: its groups would be lost."""
    return is_workbook(table) or bool(re.search(PHOTO_SUFFIX.encode(), table.read_bytes(), re.I))


def note_unlisted(listing: Listing, files: list[str]) -> Listing:
    named = {photo.path for photo in listing.photos}
    if unlisted := [file for file in files if is_photo(file) and file not in named]:
        listing.notes.append(
            f"Left out, as the table has no label for them: {counted(len(unlisted), 'photo')} ({some_of(unlisted, 3)})."
        )
    return listing
