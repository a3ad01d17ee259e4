"""From DATASET as the user typed it to files on this machine."""

from dataclasses import dataclass
from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.demo import demo_folder
from trainers.errors import UserError


@dataclass(frozen=True)
class Place:
    """`source` finds the dataset again from any working folder; `path` is where its files are."""

    name: str
    source: str
    path: Path
    synthetic: bool = False

    def notes(self, images: int, classes: int) -> list[str]:
        return ["These plants are synthetic, drawn by cutcurve."] if self.synthetic else []


def locate(source: str, settings: DataSettings) -> Place:
    if source == "demo":
        return Place("demo", source, demo_folder(), synthetic=True)
    path = Path(source).expanduser().resolve()
    if not path.is_dir():
        raise UserError(f"There is no folder {path}.")
    return Place(path.name, str(path), path)
