"""Weedling's labels are in its file names: the species, then the time of capture."""

import re
from pathlib import Path, PurePosixPath

from trainers.data.sources.listing import Listing, Photo, split_in_path

FILE_NAME = re.compile(r"(?P<species>[A-Za-z][A-Za-z _-]*?)[ _-]?(?P<day>20\d\d[01]\d[0-3]\d)")
SPECIES = {
    "barnyardgrass",
    "canadathistle",
    "canola",
    "dandelion",
    "smartweed",
    "wildbuckwheat",
    "wildoat",
    "yellowfoxtail",
}


def is_weedling(photos: list[str]) -> bool:
    names = (FILE_NAME.match(PurePosixPath(path).name) for path in photos)
    species = [re.sub("[ _-]", "", name["species"].lower()) for name in names if name]
    return 2 * sum(name in SPECIES for name in species) > len(photos) and len(set(species)) > 1


def read_weedling(root: Path, photos: list[str]) -> Listing:
    listing = Listing(root)
    for path in photos:
        if name := FILE_NAME.match(PurePosixPath(path).name):
            group = f"{name['species']} {name['day']}"
            listing.photos.append(Photo(path, name["species"], split_in_path(path), group))
        else:
            listing.skip(path, "its name does not start with a species and a date")
    listing.notes.append(
        "The labels come from Weedling's file names. These do not say which plant a photo shows, so a species' "
        "capture day is the nearest proxy for it; a plant that was shot on several days can still be in two splits."
    )
    return listing
