"""Whether a table that lies in the dataset's folder is the one that labels it."""

import re
from collections.abc import Collection
from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.columns import MissingColumn, known_headings, named_columns, read_column
from trainers.data.sources.listing import PHOTO_SUFFIX, Listing, is_photo, splits_among
from trainers.data.sources.sheets import Sheet, heading, is_table, is_workbook
from trainers.data.sources.side_tables import add_details, photos_named
from trainers.data.sources.tables import PhotoFinder, open_table, read_tables
from trainers.errors import UserError
from trainers.wording import counted, some_of

CHOOSE = "name the right table with --label-table, or use --label-table none for class folders."


def apply_tables(
    by_folder: Listing, files: list[str], settings: DataSettings, known: Collection[str] = ()
) -> Listing:
    """A table in the folder gives the labels, unless the folders give others: then the user must say."""
    finder = PhotoFinder(by_folder.root)
    has_classes = len(by_folder.classes) > 1
    sheets, failures = _photo_tables(finder, files, has_classes, settings)
    labelled, unlabelled = [], []
    for sheet in sheets if settings.label_table != "none" else []:
        try:
            labels = set(read_column(sheet, "label", settings))
            if len(labels) > 1 or not labels.isdisjoint(known):
                labelled.append(sheet)
        except MissingColumn as error:
            failures.insert(0, error)
            unlabelled.append(sheet)
    # Beside class folders, only tables that name most of the photos count: not a sample submission.
    if has_classes and 2 * sum(len(sheet.rows) for sheet in labelled) <= len(by_folder.photos):
        labelled = []

    if labelled:
        listing = note_unlisted(_read_instead(by_folder, labelled, finder, settings), files)
    elif failures and (not has_classes or settings.label_column):
        raise failures[0]
    elif not by_folder.photos and by_folder.skipped:
        raise UserError(
            f"The photos in {by_folder.root}, such as {by_folder.skipped[0].path}, have no labels. "
            "Put them in a folder for each class, or give a label table."
        )
    else:
        listing = by_folder
        for sheet in unlabelled:
            _refuse_rival_labels(sheet, by_folder, finder, settings)
    added = add_details(listing, [sheet for sheet in sheets if sheet not in labelled], finder, settings)
    if not labelled and not added and (named := named_columns(settings)):
        raise UserError(
            f"No table in {by_folder.root} is in use, so there is no column {some_of(named.values())}. "
            "Name the table with --label-table."
        )
    return listing


def _photo_tables(
    finder: PhotoFinder, files: list[str], has_classes: bool, settings: DataSettings
) -> tuple[list[Sheet], list[MissingColumn]]:
    """The tables that have a file column, and what is wrong with the others."""
    sheets, failures = [], []
    for file in filter(is_table, files):
        try:
            sheet = open_table(finder.root / file, settings)
            read_column(sheet, "file", settings)
            # A manifest that `check` saved here, known by its `leaked` column, is of the dataset as it was.
            if "leaked" not in sheet.header:
                sheets.append(sheet)
        except MissingColumn as error:
            failures.append(error)
        except UserError as error:
            if settings.label_table != "none" and (not has_classes or _may_name_photos(finder.root / file)):
                raise UserError(f"{error} If it is not the label table: {CHOOSE}") from error
    return sheets, failures


def _read_instead(
    by_folder: Listing, sheets: list[Sheet], finder: PhotoFinder, settings: DataSettings
) -> Listing:
    names = some_of(sheet.path.relative_to(by_folder.root).as_posix() for sheet in sheets)
    stems = {sheet.path.stem for sheet in sheets}
    if len(sheets) > 1 and splits_among(stems).keys() != stems:
        raise UserError(f"Several tables could hold the labels ({names}): {CHOOSE}")
    by_table = read_tables(sheets, finder, settings)
    if len(by_folder.classes) > 1:
        labels = {photo.path: photo.label for photo in by_table.photos}
        if not _agree(by_folder, labels):
            raise UserError(f"{names} and the folders beside it label the photos differently: {CHOOSE}")
        if unlisted := [photo.path for photo in by_folder.photos if photo.path not in labels]:
            raise UserError(
                f"{names} lacks {counted(len(unlisted), 'photo')} of the class folders ({some_of(unlisted, 3)}). "
                "Add the rows; or leave the photos out, by naming the table with --label-table; or keep them, "
                "with --label-table none."
            )
    by_table.notes.insert(0, f"The labels come from {names}.")
    return by_table


def _agree(by_folder: Listing, labels: dict[str, str]) -> bool:
    """Whether the labels form the same classes as the folders, under any names."""
    pairs = {(photo.label, labels[photo.path]) for photo in by_folder.photos if photo.path in labels}
    return len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})


def _refuse_rival_labels(
    sheet: Sheet, by_folder: Listing, finder: PhotoFinder, settings: DataSettings
) -> None:
    """The folders may be days or sites, and the labels a few words under a heading that is not known."""
    paths = photos_named(sheet, finder, settings)
    if 2 * len(set(paths) - {""}) <= len(by_folder.photos):
        return
    rivals = []
    for name, *values in zip(sheet.header, *sheet.rows.values(), strict=True):
        if _agree(by_folder, dict(zip(paths, values, strict=True))):
            return
        few_words = 1 < len(set(values)) <= len(values) / 3 and all(value[:1].isalpha() for value in values)
        if few_words and heading(name) not in known_headings(settings):
            rivals.append(name)
    if rivals:
        raise UserError(
            f"The labels could be the folders' names, or {' or '.join(rivals)} in {sheet.path}. "
            "Name the column with --label-column, or use --label-table none for class folders."
        )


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
