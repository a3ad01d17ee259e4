"""The folder that `--output` names. Only an earlier diagnosis's files are ever replaced or removed."""

import json
import os
from pathlib import Path

from deploy.report.page import FIGURES
from deploy.tracking.links import DIAGNOSIS
from trainers.errors import UserError
from trainers.paths import refuse_inside
from trainers.store import DiskStore

NUMBERS = "diagnosis.json"
CONTENTS = ".cutcurve-diagnosis.json"


def check_output(folder: Path, dataset: str) -> None:
    """Before any work is done."""
    refuse_inside(dataset, folder)
    nearest = next(
        place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place)
    )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UserError(f"Cannot write in {nearest}. Choose another --output.")
    if strangers := sorted(_in_the_way(folder) - _written_earlier(folder)):
        raise UserError(
            f"{folder / strangers[0]} is not of an earlier diagnosis. Give --output a new or empty folder."
        )


def copy_to_output(files: Path, folder: Path) -> None:
    output, names, earlier = DiskStore(str(folder)), DiskStore(str(files)).names(), _written_earlier(folder)
    stale = (earlier & _in_the_way(folder)).difference(names)
    try:
        # Listed first, so that an interrupted copy can be done again.
        output.write(CONTENTS, json.dumps(sorted({*names, *stale})).encode())
        for name in names:
            output.upload(name, files / name)
        for name in stale:
            output.delete(name)
        output.write(CONTENTS, json.dumps(names).encode())
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}. Choose another --output.") from error


def _in_the_way(folder: Path) -> set[str]:
    """The files that lie where a diagnosis puts its own."""
    figures = {f"{FIGURES}/{name}" for name in DiskStore(str(folder / FIGURES)).names()}
    return figures | {name for name in (DIAGNOSIS, NUMBERS, FIGURES) if (folder / name).is_file()}


def _written_earlier(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / CONTENTS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
