"""Which column of a label table says what."""

import re

from trainers.data.settings import DataSettings
from trainers.data.sources.listing import PHOTO_SUFFIX, is_photo
from trainers.data.sources.sheets import Sheet, heading
from trainers.errors import UserError


def _numbered(things: str) -> str:
    endings = ("", "id", "no", "nr", "num", "number", "code")
    return " ".join(thing + ending for thing in things.split() for ending in endings)


HEADINGS = {
    "file": "file files filename filepath path relativepath image images imagename imagepath imagefile "
    "imagefilename imageid img imgpath photo photoid picture",
    "label": "label labels class classname classid category species speciesname speciesid scientificname "
    "taxon disease",
    "group": _numbered("group plant individual individualplant specimen plot pot") + " leafid treeid",
    "observation": _numbered("observation obs"),
    "organ": "organ plantorgan plantpart",
    "split": "split set subset partition",
    "trusted": "trusted",
}
# Columns of pictures that belong to a photo, but are not it.
COMPANION = re.compile("mask|thumb|segment|annot")


class MissingColumn(UserError):
    """The file is no label table, or its headings are not the usual ones."""


def known_headings(settings: DataSettings) -> set[str]:
    named = map(heading, named_columns(settings).values())
    return {*" ".join(HEADINGS.values()).split(), *named}


def named_columns(settings: DataSettings) -> dict[str, str]:
    """By role, the columns that the user asks for."""
    return {role: name for role in HEADINGS if (name := _named(role, settings)) and name != "none"}


def read_column(sheet: Sheet, role: str, settings: DataSettings) -> list[str]:
    """The values for one of the roles in HEADINGS; blanks for an optional column that is not there."""
    required, named = role in ("file", "label"), _named(role, settings)
    if named == "none" and not required:
        return [""] * len(sheet.rows)
    taken = set(map(heading, named_columns(settings).values()))
    wanted = {heading(named)} if named else set(HEADINGS[role].split()) - taken
    positions = [position for position, name in enumerate(sheet.header) if heading(name) in wanted]
    if role == "file" and not named:
        positions = _file_positions(sheet, positions)
    columns = {position: [row[position] for row in sheet.rows.values()] for position in positions}

    if not columns and (required or named):
        if re.search(PHOTO_SUFFIX, " ".join(sheet.header), re.I):
            raise MissingColumn(f"{sheet.path} has no header. Add a first row such as: file,label")
        raise MissingColumn(
            f"{sheet.path} has no {f'column {named}' if named else f'{role} column'}. Its header is: "
            f"{', '.join(filter(None, sheet.header))}. Name the right column with --{role}-column."
        )
    if role in ("group", "observation"):
        # pandas writes 12.0 for 12 in a column with a gap, and that is still the same plant.
        columns = {
            at: [re.sub(r"^(\d+)\.0$", r"\1", value) for value in values] for at, values in columns.items()
        }
    if role not in ("file", "label", "group"):
        # R writes NA for a gap. A class or a plot can be called so; these cannot.
        columns = {at: ["" if value == "NA" else value for value in values] for at, values in columns.items()}
    candidates = [values for values in columns.values() if any(values)] or [[""] * len(sheet.rows)]
    if not all(_say_the_same(candidates[0], other, role) for other in candidates[1:]):
        names = " or ".join(sheet.header[position] for position in columns)
        cure = f"Name one with --{role}-column" if len(set(names.split(" or "))) > 1 else "Rename one"
        raise UserError(f"The {role} column of {sheet.path} could be {names}. {cure}.")
    # Of a class number and its name, the name is the better label.
    return min(candidates, key=lambda values: all(value.isdigit() for value in values if value))


def _file_positions(sheet: Sheet, headed: list[int]) -> list[int]:
    """Names of photos tell the file column better than its heading does."""
    rows = sheet.rows.values()
    with_photos = [
        at
        for at, name in enumerate(sheet.header)
        if not COMPANION.search(heading(name)) and any(is_photo(row[at]) for row in rows)
    ]
    return [at for at in headed if at in with_photos] or with_photos or headed


def _named(role: str, settings: DataSettings) -> str | None:
    return getattr(settings, f"{role}_column", None)


def _say_the_same(first: list[str], second: list[str], role: str) -> bool:
    if role in ("label", "group", "observation"):
        return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))
    return first == second
