"""A folder for each class: perhaps in a wrapper, with sub-folders, or split by the user."""

from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from trainers.data.census import TRAIN, counted
from trainers.data.labels import tidy_label
from trainers.data.sources.listing import Listing, Photo, split_named

# For each photo's path, the folders above it that are not yet accounted for.
Folders = dict[str, list[str]]


def read_class_folders(root: Path, paths: list[str]) -> Listing:
    listing = Listing(root)
    by_top: dict[str, Folders] = defaultdict(dict)
    for path, folders in _unwrap({path: path.split("/")[:-1] for path in paths}).items():
        by_top[folders[0] if folders else ""][path] = folders
    split_folders = {
        top: {path: folders[1:] for path, folders in by_top.pop(top).items()}
        for top in list(by_top)
        if split_named(top)
    }
    training = [top for top in split_folders if split_named(top) == TRAIN]
    for top in training:
        _add(listing, _unwrap(split_folders.pop(top)), TRAIN)
    for top, photos in by_top.items():
        if training and top:
            listing.notes.append(
                f"Left out {top}, beside the split folders ({counted(len(photos), 'photo')})."
            )
        else:
            _add(listing, photos, "")

    classes = {_class_key(photo.label) for photo in listing.photos}
    for top, photos in split_folders.items():
        photos = _unwrap(photos, classes)
        if any(folders and _class_key(folders[0]) in classes for folders in photos.values()):
            _add(listing, photos, split_named(top))
        else:
            listing.notes.append(
                f"Left out {top} ({counted(len(photos), 'photo')}): it has no folders of the known classes."
            )
    return listing


def _class_key(name: str) -> str:
    return tidy_label(name).casefold()


def _unwrap(photos: Folders, classes: Container[str] = ()) -> Folders:
    """Drops leading folders that merely hold the class folders."""
    while len(tops := {folders[0] for folders in photos.values() if folders}) == 1:
        inside = [folders for folders in photos.values() if folders]
        holds_folders = 2 * sum(len(folders) > 1 for folders in inside) > len(inside)
        holds_splits = any(split_named(folders[1]) for folders in inside if len(folders) > 1)
        if not (holds_folders or holds_splits) or _class_key(tops.pop()) in classes:
            break
        photos = {path: folders[1:] for path, folders in photos.items()}
    return photos


def _add(listing: Listing, photos: Folders, split: str) -> None:
    for path, folders in photos.items():
        if not folders:
            listing.skip(path, "not in a class folder")
            continue
        label, *below = folders
        # Some sets are split inside each class: maize/train, maize/test.
        inner = split_named(below.pop(0)) if below and not split and split_named(below[0]) else ""
        listing.photos.append(Photo(path, label, split or inner, subfolder=below[0] if below else ""))
