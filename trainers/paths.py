"""Paths on the user's machine."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from trainers.errors import UserError


def typed_path(text: str | Path) -> Path:
    """With ~ expanded. `Path.expanduser` would raise on a file that is merely named like ~old."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def kernels_folder() -> Path:
    """Not in CUTCURVE_CACHE: a team may share that, and what lies here is run."""
    return user_cache_path("cutcurve") / "kernels"


def refuse_inside(dataset: str, output: Path) -> None:
    if output.resolve().is_relative_to(dataset):
        raise UserError(
            f"In {output}, the figures would become part of the dataset. Choose another --output."
        )
