"""A folder for each class: perhaps in a wrapper, with sub-folders, or split by the user."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container
from pathlib import Path

from trainers.data.census import TRAIN
from trainers.data.labels import tidy_label
from trainers.data.sources.listing import SPLIT_NAMES, Listing, Photo, split_named, splits_among, words_in
from trainers.errors import UserError
from trainers.wording import counted, some_of

# For each photo's path, the folders above it that are not yet accounted for.
Folders = dict[str, list[str]]
# What people call a folder of class folders.
WRAPPER_WORDS = {*SPLIT_NAMES, "augmented", "original", "resized", "masks", "dataset"}
WRAPPER_NAMES = {"images", "photos", "data", "raw"}


def read_class_folders(root: Path, paths: list[str], known: Collection[str] = ()) -> Listing:
    listing, classes = Listing(root), set(map(_class_key, known))
    by_top: dict[str, Folders] = defaultdict(dict)
    for path, folders in _unwrap({path: path.split("/")[:-1] for path in paths}, classes).items():
        by_top[folders[0] if folders else ""][path] = folders
    splits = splits_among(by_top)
    split_folders = {top: {path: folders[1:] for path, folders in by_top.pop(top).items()} for top in splits}
    training = [top for top, split in splits.items() if split == TRAIN]
    for top in training:
        _add(listing, _unwrap(split_folders.pop(top), classes), TRAIN)
    for top, photos in by_top.items():
        if training and top:
            listing.notes.append(
                f"Left out {top}, beside the split folders ({counted(len(photos), 'photo')})."
            )
        else:
            _add(listing, photos, "")

    classes |= {_class_key(photo.label) for photo in listing.photos}
    for top, photos in split_folders.items():
        photos = _unwrap(photos, classes)
        if any(folders and _class_key(folders[0]) in classes for folders in photos.values()):
            _add(listing, photos, splits[top])
        else:
            listing.notes.append(
                f"Left out {top} ({counted(len(photos), 'photo')}): it has no folders of the known classes."
            )
    return listing


def require_true_classes(listing: Listing) -> None:
    """A wrapper with another folder beside it looks like a class with sub-folders."""
    sizes = Counter(photo.label for photo in listing.photos)
    inside = defaultdict(set)
    for photo in listing.photos:
        if photo.subfolder:
            inside[photo.label].add(photo.subfolder)
    classes = set(map(_class_key, sizes))
    for label, subfolders in inside.items():
        named_so = words_in(label) & WRAPPER_WORDS or _class_key(label) in WRAPPER_NAMES
        repeats_classes = len(classes & set(map(_class_key, subfolders)) - {_class_key(label)}) > 1
        holds_nearly_all = len(inside) == 1 and sizes[label] > 0.95 * len(listing.photos)
        if len(sizes) > 1 and len(subfolders) > 1 and (named_so or repeats_classes or holds_nearly_all):
            raise UserError(
                f"{label} could be a class, or a folder of the classes {some_of(sorted(subfolders), 3)}. Give "
                "the one folder that holds the class folders and no other photos or, if the classes are "
                f"{some_of(sorted(sizes), 3)}, use --label-table none."
            )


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
        inner = "" if split else next(filter(split_named, below), "")
        subfolder = next((folder for folder in below if folder != inner), "")
        listing.photos.append(Photo(path, label, split or split_named(inner), subfolder=subfolder))
