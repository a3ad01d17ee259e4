"""Paths as users type them."""

import os
from pathlib import Path


def typed_path(text: str | Path) -> Path:
    """With ~ expanded. `Path.expanduser` would raise on a file that is merely named like ~old."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
