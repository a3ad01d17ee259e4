"""Tells how a dataset's files carry their labels, and reads them."""

from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.folders import read_class_folders
from trainers.data.sources.listing import Listing, is_photo, walk


def list_photos(path: Path, settings: DataSettings) -> Listing:
    return read_class_folders(path, [file for file in walk(path) if is_photo(file)])
