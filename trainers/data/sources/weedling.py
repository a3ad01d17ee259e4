"""Weedling's labels are in its file names: the species, then the time of capture."""

import re
from pathlib import Path

from trainers.data.sources.listing import Listing, Photo, split_in_path
from trainers.data.sources.sheets import heading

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
    species = [heading(name["species"]) for path in photos if (name := _parsed(path))]
    return 2 * sum(name in SPECIES for name in species) > len(photos) and len(set(species)) > 1


def extends_weedling(by_folder: Listing) -> bool:
    """Whether its species are in folders of their names, beside classes of the user's own."""
    names = [(photo.label, name["species"]) for photo in by_folder.photos if (name := _parsed(photo.path))]
    agreeing = sum(heading(label) == heading(species) for label, species in names)
    return 2 * agreeing > len(names) and by_folder.classes != {label for label, _ in names}


def read_weedling(root: Path, photos: list[str]) -> Listing:
    listing = Listing(root)
    for path in photos:
        if name := _parsed(path):
            listing.photos.append(Photo(path, name["species"], split_in_path(path)))
        else:
            listing.skip(path, "its name does not start with a species and a date")
    listing.notes.append(
        "The labels come from Weedling's file names. To take them from the folders, use --label-table none."
    )
    return listing


def group_by_day(listing: Listing) -> None:
    """Unless a table names the plants themselves."""
    if any(photo.group for photo in listing.photos) or not is_weedling([p.path for p in listing.photos]):
        return
    listing.photos = [
        photo._replace(group=f"{name['species']} {name['day']}") if (name := _parsed(photo.path)) else photo
        for photo in listing.photos
    ]
    listing.notes.append(
        "Weedling's file names do not say which plant a photo shows, so a species' capture day is the nearest "
        "proxy for it; a plant that was shot on several days can still be in two splits."
    )


def _parsed(path: str) -> re.Match[str] | None:
    return FILE_NAME.match(path.rpartition("/")[2])
