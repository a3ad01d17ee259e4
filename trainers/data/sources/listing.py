"""What every layout is read into, and the walk over a folder that they start from."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trainers.data.cache import cache_root
from trainers.data.census import SPLITS, TEST, TRAIN, VALIDATION, Skipped
from trainers.errors import UserError

PHOTO_SUFFIX = r"\.(jpe?g|jpe|jfif|mpo|png|tiff?|webp|hei[cf]|hif|avif|bmp|gif|jp2|p[gpn]m)"
PHOTO_NAME = re.compile(PHOTO_SUFFIX + "$", re.I)
EXTENSION = re.compile(r"\.([a-z][a-z0-9]{0,4}|7z|3gp)$", re.I)
CLUTTER = {
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "@eadir",
    "$recycle.bin",
    "system volume information",
    "icon\r",
}
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


class Photo(NamedTuple):
    """`path` is relative to the listing's root. What is not known is blank."""

    path: str
    label: str
    split: str = ""
    group: str = ""
    observation: str = ""
    organ: str = ""
    trusted: bool = True
    subfolder: str = ""


@dataclass
class Listing:
    root: Path
    photos: list[Photo] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def classes(self) -> set[str]:
        return {photo.label for photo in self.photos}

    def skip(self, path: str, reason: str) -> None:
        self.skipped.append(Skipped(path=path, reason=reason))


def split_named(name: str) -> str:
    """The split that a name such as `Valid` or `test_set` stands for, or blank."""
    return SPLIT_NAMES.get(re.sub(r"[ _-]?(set|data|images)$", "", name.casefold()), "")


def words_in(name: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def splits_among(names: Collection[str]) -> dict[str, str]:
    """The split of each name that has one. `seg_train` and `Test2017` count only beside each other."""
    exact = {name: split for name in names if (split := split_named(name))}
    mentions = {name: {SPLIT_NAMES[word] for word in words_in(name) & SPLIT_NAMES.keys()} for name in names}
    found = exact.copy()
    for split in set(SPLITS) - set(exact.values()):
        if len(candidates := [name for name in names if mentions[name] == {split}]) == 1:
            found[candidates[0]] = split
    return found if TRAIN in found.values() and len(found) > 1 else exact


def split_in_path(path: str) -> str:
    return next(filter(None, map(split_named, reversed(path.split("/")[:-1]))), "")


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in CLUTTER


def is_photo(path: str) -> bool:
    return bool(PHOTO_NAME.search(path))


def photos_among(files: list[str]) -> list[str]:
    """Downloads from the web can lack an extension. Beside photos, such a file is tried as one."""
    folders = {posixpath.dirname(file) for file in files if is_photo(file)}
    return [
        file
        for file in files
        if is_photo(file) or (posixpath.dirname(file) in folders and not EXTENSION.search(file))
    ]


def walk(root: Path, unlisted: Callable[[Path, str], object] | None = None) -> list[str]:
    """The files at any depth that are not clutter, relative and sorted. Links are followed, but not in circles.

    With `unlisted`, nothing stops it: that is told each folder that cannot be listed, and any name will do.
    """

    def below(folder: Path, prefix: str, closed: set[Path]) -> Iterator[str]:
        try:
            with os.scandir(folder) as scan:
                children = [(child.name, _is_folder(child)) for child in scan if not is_clutter(child.name)]
        except OSError as error:
            if not unlisted:
                raise UserError(
                    f"Cannot list {folder}: {error.strerror}. Allow it, or move it away."
                ) from error
            unlisted(folder, str(error.strerror))
            return
        for name, is_folder in children:
            if not unlisted and re.search("[\ud800-\udfff]", name):
                raise UserError(
                    f"The name {name!a} in {folder} is not UTF-8. Rename it, for instance with convmv."
                )
            if not is_folder:
                yield prefix + name
            elif (real := (folder / name).resolve()) not in closed:
                yield from below(folder / name, f"{prefix}{name}/", closed | {real})

    return sorted(below(root, "", {root.resolve(), cache_root().resolve()}))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """A link that leads nowhere counts as a file, and is named when it cannot be read."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
