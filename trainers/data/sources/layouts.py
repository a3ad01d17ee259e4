"""Tells how a dataset's files carry their labels, and reads them."""

import posixpath
from collections import Counter
from pathlib import Path

from trainers.data.census import some_of
from trainers.data.settings import DataSettings
from trainers.data.sources.clef import is_clef, pair_with_records, read_clef
from trainers.data.sources.folders import read_class_folders
from trainers.data.sources.listing import Listing, photos_among, walk
from trainers.data.sources.plantvillage import LEAF_MAP, colour_photos_only, group_by_leaf
from trainers.data.sources.table_choice import note_unlisted, prefer_table
from trainers.data.sources.tables import PhotoFinder, open_table, read_tables
from trainers.data.sources.weedling import is_weedling, read_weedling
from trainers.errors import UserError


def list_photos(path: Path, settings: DataSettings) -> Listing:
    """`path` is a folder or a label table."""
    if path.is_file():
        return read_tables([open_table(path, settings)], PhotoFinder(path.parent), settings)
    files = walk(path)
    if settings.label_table not in (None, "none"):
        sheets = [open_table(path / str(settings.label_table), settings)]
        return note_unlisted(read_tables(sheets, PhotoFinder(path), settings), files)
    listing = _read_folder(path, files, by_folder=settings.label_table == "none")
    if not settings.label_table:
        listing = prefer_table(listing, files, settings)
    group_by_leaf(listing, files)
    return listing


def _read_folder(root: Path, files: list[str], by_folder: bool) -> Listing:
    photos = photos_among(files)
    if not photos:
        holds = f"holds only {some_of(files, 3)}" if files else "is empty"
        raise UserError(
            f"There are no photos in {root}, which {holds}. Give a folder with a folder for each class."
        )
    if is_clef(root, records := pair_with_records(photos, files)):
        listing = read_clef(root, photos, records)
    elif is_weedling(photos):
        listing = read_weedling(root, photos)
    else:
        return _read_plain(root, files, photos)
    return _with_groups_of(listing, _read_plain(root, files, photos)) if by_folder else listing


def _with_groups_of(described: Listing, listing: Listing) -> Listing:
    """Photos that the user has sorted into classes of their own are still of the same plants."""
    known = {photo.path: photo for photo in described.photos}
    listing.photos = [
        known.get(photo.path, photo)._replace(label=photo.label, subfolder=photo.subfolder)
        for photo in listing.photos
    ]
    return listing


def _read_plain(root: Path, files: list[str], photos: list[str]) -> Listing:
    notes: list[str] = []
    listing = read_class_folders(root, colour_photos_only(photos, notes))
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
