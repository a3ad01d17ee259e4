"""Names and numbers as they stand in a message."""

import math
import re
from collections.abc import Iterable
from typing import Any

SYNTHETIC = "These images are synthetic: the figures say nothing about real plants."


def printable(text: str) -> str:
    """Control characters, which would steer the terminal, and bytes that are not UTF-8 become escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda odd: ascii(odd[0])[1:-1], text)


def cell_text(value: Any, style: str = "") -> str:
    """For a table, in which what is missing is a dash."""
    return "–" if value is None or (isinstance(value, float) and math.isnan(value)) else format(value, style)


def some_of(names: Iterable[str], shown: int = 5) -> str:
    names = list(names)
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
