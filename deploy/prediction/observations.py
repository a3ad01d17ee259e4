"""Which unlabelled photos show the same plant: from a table, PlantCLEF's XML files, or their folders."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from deploy.prediction.inputs import Input
from trainers.data.parallel import map_in_threads
from trainers.data.settings import DataSettings
from trainers.data.sources.clef import fields_of, observation_in
from trainers.data.sources.columns import read_column
from trainers.data.sources.listing import PHOTO_NAME
from trainers.data.sources.tables import Namesakes, open_table
from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.store import CONNECTIONS
from trainers.terminal import say
from trainers.wording import counted, some_of

CHOICES = "Give --observations a table with `file` and `observation` columns, or `xml`, or `folders`."


def find_observations(inputs: Sequence[Input], source: str, settings: DataSettings) -> list[str]:
    """One for each photo. A photo of no known observation is one by itself, named by its path."""
    if source == "folders":
        names = _from_folders(inputs)
    elif source == "xml":
        names = map_in_threads(_from_record, inputs, "Reading XML files", CONNECTIONS)
    elif (table := typed_path(source)).is_file():
        names = _from_table(inputs, table, settings)
    else:
        raise UserError(f"There is no table {source}. {CHOICES}")
    if not any(names):
        raise UserError(
            f"--observations {source} gives an observation to no photo, such as {inputs[0].path}. {CHOICES}"
        )
    if alone := [photo.path for photo, name in zip(inputs, names, strict=True) if not name]:
        note = f"Predicted alone, as no observation is known: {counted(len(alone), 'photo')} ({some_of(alone, 3)})."
        say(note)
    return [name or photo.path for photo, name in zip(inputs, names, strict=True)]


def _from_folders(inputs: Sequence[Input]) -> list[str]:
    """Each is named by its folder's path from where the paths part: `plot1/plant7`, or just `plant7`."""
    folders = [posixpath.dirname(posixpath.normpath(photo.path)).split("/") for photo in inputs]
    shared = len(os.path.commonprefix([parts[:-1] for parts in folders]))  # noqa: RUF071 - of lists
    return ["/".join(parts[shared:]) or "." for parts in folders]


def _from_record(photo: Input) -> str:
    for suffix in (".xml", ".XML"):
        try:
            return observation_in(fields_of(photo.folder.read(PHOTO_NAME.sub("", photo.name) + suffix)))
        except OSError:
            continue
    return ""


def _from_table(inputs: Sequence[Input], table: Path, settings: DataSettings) -> list[str]:
    sheet = open_table(table, settings)
    addresses = [posixpath.normpath(photo.address) for photo in inputs]
    given, namesakes, observations = set(addresses), Namesakes(set(addresses)), dict[str, str]()
    files, names = (read_column(sheet, role, settings) for role in ("file", "observation"))
    if not any(names):
        raise UserError(f"{table} names no observation. Name their column with --observation-column.")
    for number, file, name in zip(sheet.rows, files, names, strict=True):
        observation = name or file  # As `score` looks for it.
        file, where = file.replace("\\", "/"), f"row {number} of {table}"
        exact = posixpath.normpath(table.absolute().parent / file)
        found = [exact] if exact in given else namesakes.find(file)
        if len(found) > 1:
            raise UserError(
                f"{file}, in {where}, could be any of {some_of(sorted(found), 3)}. Write its folder."
            )
        if found and observations.setdefault(found[0], observation) != observation:
            raise UserError(f"{file} is given a second observation in {where}. Correct or delete that row.")
    return [observations.get(address, "") for address in addresses]
