"""Files that results may be written to."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from trainers.data.cache import FULL_DISK
from trainers.errors import UserError


@contextmanager
def writing_to(first_lines: Mapping[Path | None, re.Pattern[str]]) -> Iterator[None]:
    """Before any work, refuses a file that cannot be written, or that exists and is not an earlier result."""
    paths = [path for path in first_lines if path]
    try:
        for path in paths:
            if path.exists() and not (path.is_file() and _starts_so(path, first_lines[path])):
                raise UserError(
                    f"{path} exists, and is not an earlier result of this kind. Choose another name."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    try:
        yield
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        raise UserError("The disk is full, so the results were not written. Make room.") from None


def _starts_so(path: Path, first_line: re.Pattern[str]) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        line = file.readline(10_000)
    return not line or bool(first_line.match(line))
