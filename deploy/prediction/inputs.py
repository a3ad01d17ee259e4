"""From PATHs as the user gave them to photos. Nothing is read yet, and of S3 only an archive is copied."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trainers.data.census import Skipped
from trainers.data.sources.archives import is_archive, unpacked
from trainers.data.sources.listing import is_clutter, photos_among, walk
from trainers.data.sources.sheets import is_table
from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.store import open_store
from trainers.terminal import say

KINDS = "photos, folders, archives (zip, tar, RAR, 7z) or s3:// addresses"


@dataclass(frozen=True)
class Folder:
    shown: str
    """As the user wrote it."""
    address: str
    """Where its files are, which for an archive is in the cache."""

    @property
    def is_remote(self) -> bool:
        return self.address.startswith("s3://")

    def read(self, name: str) -> bytes:
        return open_store(self.address).read(name)


class Input(NamedTuple):
    folder: Folder
    name: str

    @property
    def path(self) -> str:
        return posixpath.join(self.folder.shown, self.name)

    @property
    def address(self) -> str:
        return posixpath.join(self.folder.address, self.name)


def find_inputs(paths: list[str], limit_gb: float, skip: Callable[[Skipped], object]) -> list[Input]:
    """In the order given, and by name within each. One PATH that cannot be used does not stop the others."""
    inputs: list[Input] = []
    failures: list[Skipped] = []
    for path in paths:
        try:
            found = _in_s3(path, limit_gb) if path.startswith("s3://") else _on_disk(path, limit_gb, skip)
            inputs += found
            problem = "" if found else "holds no photos"
        except OSError as error:
            problem = error.strerror or str(error)
        except UserError as error:
            problem = str(error).rstrip(".")
        if problem:
            failures.append(Skipped(path=path, reason=problem))
    for failure in failures if inputs else failures[1:]:
        skip(failure)
    if not inputs:
        raise UserError(f"{failures[0].path}: {failures[0].reason}. Give {KINDS}.")
    return inputs


def _on_disk(shown: str, limit_gb: float, skip: Callable[[Skipped], object]) -> list[Input]:
    path = typed_path(shown)
    if shown == "demo" and not path.exists():
        from trainers.data.sources.demo import demo_folder

        return _below(shown, demo_folder(), skip)
    os.stat(shown and path)  # noqa: PTH116 - Path takes an empty name for this folder
    if path.is_dir():
        return _below(shown, path, skip)
    if is_archive(shown):
        return _below(shown, unpacked(path.resolve(), limit_gb, str(path.resolve())), skip)
    if is_table(shown):
        raise OSError("it is a table, which goes after --observations")
    return [Input(Folder(posixpath.dirname(shown), str(path.parent.absolute())), path.name)]


def _below(shown: str, root: Path, skip: Callable[[Skipped], object]) -> list[Input]:
    files = walk(root, lambda folder, reason: skip(Skipped(path=str(folder), reason=reason)))
    return _photos_in(Folder(shown, str(root.absolute())), files)


def _photos_in(folder: Folder, files: list[str]) -> list[Input]:
    """Tables and XML files belong beside photos. Any other file may have been meant as one."""
    photos = photos_among(files)
    kinds = Counter(Path(name).suffix.lower() for name in set(files) - set(photos) if not is_table(name))
    del kinds[".xml"]
    if kinds:
        counts = ", ".join(
            f"{count:,} {kind or 'with no extension'}" for kind, count in sorted(kinds.items())
        )
        cure = "Convert RAW photos to JPEG, and give each archive as a PATH."
        say(f"Passed over in {folder.shown}: {counts}. {cure}", "yellow")
    return [Input(folder, name) for name in photos]


def _in_s3(address: str, limit_gb: float) -> list[Input]:
    from trainers.data.sources.mirroring import mirrored
    from trainers.s3 import S3Store, check_access

    check_access(address := address.rstrip("/"), write=False)
    if names := S3Store(address).names():
        visible = [name for name in names if not any(map(is_clutter, name.split("/")))]
        return _photos_in(Folder(address, address), visible)
    parent, _, name = address.rpartition("/")
    if parent == "s3:/" or all(item.name != name for item in S3Store(parent).objects(name)):
        return []
    if is_archive(name):
        return _below(address, unpacked(mirrored(address), limit_gb, address), lambda _: None)
    return [Input(Folder(parent, parent), name)]
