"""Tells how a dataset's files carry their labels, and reads them."""

import posixpath
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.archives import is_archive
from trainers.data.sources.clef import group_by_observation, is_clef, pair_with_records, read_clef
from trainers.data.sources.folders import read_class_folders, require_true_classes
from trainers.data.sources.listing import Listing, photos_among, walk
from trainers.data.sources.plantvillage import LEAF_MAP, colour_photos_only, group_by_leaf
from trainers.data.sources.table_choice import apply_tables, note_unlisted
from trainers.data.sources.tables import PhotoFinder, open_table, read_tables
from trainers.data.sources.weedling import extends_weedling, group_by_day, is_weedling, read_weedling
from trainers.errors import UserError
from trainers.wording import some_of


def list_photos(path: Path, settings: DataSettings, known: Collection[str] = ()) -> Listing:
    """`path` is a folder or a label table. A class that is `known` already may be the only one here."""
    files = [] if path.is_file() else walk(path)
    listing = _read_labels(path, files, settings, known)
    # Wherever the labels come from, the photos are of the same plants.
    group_by_leaf(listing, files)
    group_by_day(listing)
    group_by_observation(listing)
    return listing


def _read_labels(path: Path, files: list[str], settings: DataSettings, known: Collection[str]) -> Listing:
    if path.is_file():
        return read_tables([open_table(path, settings)], PhotoFinder(path.parent), settings)
    if settings.label_table and settings.label_table != "none":
        sheets = [open_table(path / settings.label_table, settings)]
        return note_unlisted(read_tables(sheets, PhotoFinder(path), settings), files)
    photos = photos_among(files)
    if not photos:
        holds = f"holds only {some_of(files, 3)}" if files else "is empty"
        cure = (
            "Unpack the archives"
            if any(map(is_archive, files))
            else "Give a folder with a folder for each class"
        )
        raise UserError(f"There are no photos in {path}, which {holds}. {cure}.")
    by_folder = listing = _read_plain(path, files, photos, known)
    if settings.label_table != "none":
        if is_clef(path, records := pair_with_records(photos, files)):
            listing = read_clef(path, photos, records)
        elif is_weedling(photos) and not extends_weedling(by_folder):
            listing = read_weedling(path, photos)
    listing = apply_tables(listing, files, settings, known)
    if listing is by_folder and not settings.label_table:
        require_true_classes(listing)
    return listing


def _read_plain(root: Path, files: list[str], photos: list[str], known: Collection[str]) -> Listing:
    notes: list[str] = []
    listing = read_class_folders(root, colour_photos_only(photos, notes), known)
    others = Counter(
        posixpath.splitext(file)[1].lower() or "no extension"
        for file in sorted(set(files) - set(photos))
        if not file.endswith(LEAF_MAP)
    )
    if others:
        kinds = some_of(f"{count:,} × {kind}" for kind, count in others.most_common())
        notes.append(f"Left out, as not photos by their names: {kinds}.")
    listing.notes += notes
    return listing
