"""Users' names as text that is safe to show."""

import re


def printable(text: str) -> str:
    """Control characters, which would steer the terminal, and bytes that are not UTF-8 become escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda odd: ascii(odd[0])[1:-1], text)
