"""CSV files in which no name can run as a spreadsheet's formula."""

import re
from pathlib import Path
from typing import TextIO

import pandas as pd

from trainers.data.sources.sheets import FORMULA
from trainers.store import replacing


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Whole or not at all. The index is left out."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_rows(table, file)


def write_rows(table: pd.DataFrame, file: TextIO, header: bool = True) -> None:
    """One chunk of a table, to a file that was opened with `newline=""`."""
    safe = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if isinstance(column.dtype, pd.StringDtype):
            safe.isetitem(position, column.mask(column.str.match(FORMULA, na=False), "'" + column))
        elif column.dtype.kind == "O":
            safe.isetitem(position, pd.Series(map(_as_text, column), column.index, dtype=object))
    # With this line ending, a carriage return inside a name gets quoted too.
    safe.to_csv(file, index=False, header=header and [*map(_as_text, table.columns)], lineterminator="\r\n")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
