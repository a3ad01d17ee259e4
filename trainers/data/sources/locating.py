"""From DATASET as the user typed it to files on this machine."""

import os
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.archives import ARCHIVE_SUFFIX, is_archive, unpacked
from trainers.data.sources.demo import demo_folder
from trainers.data.sources.listing import is_photo
from trainers.data.sources.mirroring import mirrored
from trainers.data.sources.named import NAMED_SETS, NamedSet, downloaded, find_in_data_root
from trainers.data.sources.sheets import is_table
from trainers.errors import UserError
from trainers.paths import typed_path

NAMES = ("demo", *NAMED_SETS)
KINDS = (
    f"a known name ({', '.join(NAMES)}), a folder, an archive (zip, tar, RAR, 7z), "
    "a label table (CSV, TSV, xlsx) or an s3:// address"
)


@dataclass(frozen=True)
class Place:
    """`source` finds the dataset again from any working folder; `path` is its folder or table here."""

    name: str
    source: str
    path: Path
    synthetic: bool = False
    named: NamedSet | None = None

    def notes(self, images: int, classes: int) -> list[str]:
        if self.synthetic:
            return ["These plants are synthetic, drawn by cutcurve."]
        if self.named and (images, classes) != (self.named.images, self.named.classes):
            return [
                f"This copy of {self.name} has {images:,} usable photos in {classes} classes; "
                f"the published set has {self.named.images:,} in {self.named.classes}."
            ]
        return []


def locate(source: str, settings: DataSettings) -> Place:
    try:
        return _locate(source, settings)
    except OSError as error:
        raise UserError(
            f"Cannot open {error.filename or source}: {error.strerror}. Check the path and its permissions."
        ) from error


def _locate(source: str, settings: DataSettings) -> Place:
    if source == "demo":
        return Place("demo (synthetic)", source, demo_folder(), synthetic=True)
    if named := NAMED_SETS.get(source.lower()):
        root = _absolute(settings.data_root or os.environ.get("CUTCURVE_DATA_ROOT") or ".")
        if found := find_in_data_root(named, root):
            return replace(_locate(found, settings), name=named.name, named=named)
        return Place(named.name, named.name, downloaded(named, root, settings.max_unpacked_gb), named=named)

    address = _absolute(source)
    path = mirrored(address) if address.startswith("s3://") else Path(address)
    if not source.strip() or not path.exists():
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(source, NAMES, n=1))
        raise UserError(f"Cannot find the dataset '{source}'.{guess} Give {KINDS}.")
    name = ARCHIVE_SUFFIX.sub("", Path(address).name)
    if path.is_file() and is_archive(path.name):
        path = unpacked(path, settings.max_unpacked_gb, address)
    if path.is_dir() and (archive := _sole_archive(path)):
        path = unpacked(archive, settings.max_unpacked_gb, address)
    if path.is_dir() or is_table(path.name):
        return Place(name, address, path)
    raise UserError(f"{address} is not a dataset. Give {KINDS}.")


def _sole_archive(folder: Path) -> Path | None:
    """A folder, or a repository's "download all" zip, may hold just the real archive and its read-me."""
    data = [
        child
        for child in folder.glob("[!.]*")
        if child.is_dir() or is_photo(child.name) or is_table(child.name) or is_archive(child.name)
    ]
    return data[0] if len(data) == 1 and data[0].is_file() and is_archive(data[0].name) else None


def _absolute(address: str) -> str:
    if address.startswith("s3://"):
        return address.rstrip("/")
    path = typed_path(address)
    # A file may be a link to a blob of another name, far from its photos.
    return str(path.parent.resolve() / path.name if path.is_file() else path.resolve())
