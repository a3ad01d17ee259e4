"""The cells of a CSV, TSV or xlsx file as text, from its header row on."""

import csv
import io
import re
import warnings
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from trainers.data.sources.listing import is_photo
from trainers.errors import UserError
from trainers.wording import some_of

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
DELIMITERS = ",;\t|"
HEADER_SEARCH = 50
# Spreadsheets run a cell that starts so as a formula, unless an apostrophe comes first.
FORMULA = r"'*[=+\-@\t\r]"
# What a spreadsheet shows, and saves, where a formula such as a look-up has no answer.
FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"}


@dataclass(frozen=True)
class Sheet:
    """`rows` are by their number in the file, and as wide as the header. Empty ones are left out."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]


def is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower().startswith(".xls")


def heading(cell: str) -> str:
    """`File name`, `file_name` and `FileName` are one heading."""
    return re.sub(r"[\W_]", "", cell.casefold())


def read_sheet(path: Path, headings: Container[str], sheet: str | None) -> Sheet:
    """The header is the row with the most of `headings`, which also tells the delimiter or the sheet."""
    try:
        cells = _read_workbook(path, headings, sheet) if is_workbook(path) else _read_text(path, headings)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    rows = {number: [clean_cell(cell) for cell in row] for number, row in enumerate(cells, start=1)}
    rows = {number: row for number, row in rows.items() if any(row)}
    if not rows:
        raise UserError(f"{path} is empty. Give a table with a header, and a row for each photo.")
    top = max(islice(rows, HEADER_SEARCH), key=lambda number: _likeness([rows[number]], headings))
    header = rows[top]
    body = {number: row for number, row in rows.items() if number > top and row != header}
    for number, row in body.items():
        if any(row[len(header) :]):
            raise UserError(
                f"Row {number} of {path} has more cells than the header: {some_of(row, 8)}. "
                "Put quotes around a value that holds the separator."
            )
        row.extend([""] * (len(header) - len(row)))
    return Sheet(path, header, body)


def clean_cell(cell: str) -> str:
    cell = cell.strip("\0\u200b\ufeff").strip()
    if cell in FORMULA_ERRORS:
        return ""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell


def _likeness(rows: Iterable[list[str]], headings: Container[str]) -> tuple[int, int]:
    """How much the likeliest of the first rows looks like a header: its known cells, then its filled ones."""
    # A photo's row is no header, even if its label is `disease`.
    headers = (row for row in islice(rows, HEADER_SEARCH) if not any(map(is_photo, row)))
    return max(
        ((sum(heading(cell) in headings for cell in row), sum(map(bool, row))) for row in headers),
        default=(0, 0),
    )


def _read_text(path: Path, headings: Container[str]) -> list[list[str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from None
    start = text.split("\n", HEADER_SEARCH)[:HEADER_SEARCH]
    try:
        delimiter = max(DELIMITERS, key=lambda mark: _likeness(csv.reader(start, delimiter=mark), headings))
        return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV ({error}). Look for a quote that is not closed.") from None


def _read_workbook(path: Path, headings: Container[str], wanted: str | None) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {}
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs record too small a range.
                sheets[sheet.title] = [[_as_shown(cell) for cell in row] for row in sheet.iter_rows()]
            # The read-only mode, which leaves out unused cells, knows nothing of merged ones.
            for sheet in load_workbook(file).worksheets:
                _fill_merged(sheets[sheet.title], sheet.merged_cells.ranges)
    except Exception as error:  # openpyxl passes on whatever the zip and XML readers raise.
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again as xlsx.") from error
    if wanted:
        if wanted not in sheets:
            raise UserError(f"{path} has no sheet {wanted}. Give --sheet one of: {', '.join(sheets)}.")
        return sheets[wanted]
    tables = [title for title, rows in sheets.items() if _likeness(rows, headings)[0] >= 2]
    if len(tables) > 1:
        raise UserError(
            f"Several sheets of {path} could hold the labels: {', '.join(tables)}. Name one with --sheet."
        )
    return max(sheets.values(), key=lambda rows: _likeness(rows, headings), default=[])


def _fill_merged(rows: list[list[str]], merged: Iterable[Any]) -> None:
    """A label or plant in a cell that spans rows holds for each of them."""
    for span in merged:
        spanned = rows[span.min_row - 1 : span.max_row]
        for row in spanned:
            row.extend([""] * (span.min_col - len(row)))
            row[span.min_col - 1] = spanned[0][span.min_col - 1]


def _as_shown(cell: Any) -> str:
    """A number as the user sees it: 7 and not 7.0, or 007 in a cell of that format."""
    value = cell.value
    if type(value) in (int, float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
