"""Tables that do not give the labels, but tell each photo's plant or split."""

from dataclasses import replace

from trainers.data.settings import DataSettings
from trainers.data.sources.columns import read_column
from trainers.data.sources.listing import Listing, Photo, splits_among
from trainers.data.sources.sheets import Sheet
from trainers.data.sources.tables import PhotoFinder, read_tables
from trainers.errors import UserError
from trainers.wording import some_of

DETAILS = ("group", "observation", "split")
STAND_IN = "stand-in label"


def add_details(listing: Listing, sheets: list[Sheet], finder: PhotoFinder, settings: DataSettings) -> bool:
    """Fills in what the listing leaves blank. False if no table has anything to add."""
    paths = {photo.path for photo in listing.photos}
    sheets = [sheet for sheet in sheets if not paths.isdisjoint(photos_named(sheet, finder, settings))]
    splits = splits_among({sheet.path.stem for sheet in sheets})
    sheets = [
        sheet
        for sheet in sheets
        if (len(splits) > 1 and sheet.path.stem in splits)
        or any(any(read_column(sheet, role, settings)) for role in DETAILS)
    ]
    if not sheets:
        return False
    names = some_of(sheet.path.relative_to(listing.root).as_posix() for sheet in sheets)
    labelled = list(map(_with_stand_in_label, sheets))
    rows: dict[str, Photo] = {}
    for row in read_tables(labelled, finder, settings.model_copy(update={"label_column": STAND_IN})).photos:
        known = rows.get(row.path, row)
        rows[row.path] = _filled(known, row)
        if rows[row.path] != _filled(row, known):
            raise UserError(
                f"{row.path} has rows that disagree in {names}. Correct them, or move the table that does not "
                "apply out of the folder."
            )
    listing.photos = [_filled(photo, rows.get(photo.path, photo)) for photo in listing.photos]
    listing.notes.append(f"Plants or splits are taken from {names}.")
    return True


def photos_named(sheet: Sheet, finder: PhotoFinder, settings: DataSettings) -> list[str]:
    """For each row, the first photo that it could mean, or blank."""
    return [next(iter(finder.find(name, sheet.path)), "") for name in read_column(sheet, "file", settings)]


def _with_stand_in_label(sheet: Sheet) -> Sheet:
    rows = {number: [*row, STAND_IN] for number, row in sheet.rows.items()}
    return replace(sheet, header=[*sheet.header, STAND_IN], rows=rows)


def _filled(photo: Photo, row: Photo) -> Photo:
    return photo._replace(
        split=photo.split or row.split,
        group=photo.group or row.group,
        observation=photo.observation or row.observation,
        organ=photo.organ or row.organ,
        trusted=photo.trusted and row.trusted,
    )
