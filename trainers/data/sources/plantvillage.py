"""PlantVillage's repository: the same photos three times, and a map from photo to leaf."""

import re

from pydantic import TypeAdapter, ValidationError

from trainers.data.sources.listing import PHOTO_NAME, Listing
from trainers.data.sources.sheets import heading
from trainers.errors import UserError

LEAF_MAP = "leaf-map.json"
FILE_NAME = re.compile(r"[0-9a-f-]{36}___")


def colour_photos_only(photos: list[str], notes: list[str]) -> list[str]:
    """`grayscale` and `segmented` are the photos of `color` again: as classes or as more data, they would leak."""
    sets: dict[str, set[str]] = {}
    for path in photos:
        if match := re.fullmatch(r"(|.*/)(color|grayscale|segmented)/[^/]*___[^/]*/[^/]+", path):
            sets.setdefault(match[1], set()).add(match[2])
    for parent, kinds in sets.items():
        if "color" in kinds:
            colour = [path for path in photos if path.startswith(f"{parent}color/")]
            if len(colour) < len(photos):
                notes.append(f"Only {parent}color is used: PlantVillage's other folders repeat its photos.")
            return colour
    return photos


def group_by_leaf(listing: Listing, files: list[str]) -> None:
    """The map is in the dataset, or up to three folders above a photo's: beside raw/color/<class>."""
    example = next((photo.path for photo in listing.photos if "___" in photo.path), None)
    if not example:
        return
    inside = (listing.root / file for file in files if file.rpartition("/")[2] == LEAF_MAP)
    above = (parent / LEAF_MAP for parent in (listing.root, *(listing.root / example).parents[:4]))
    path = next((path for path in (*inside, *above) if path.is_file()), None)
    if not path:
        if any(FILE_NAME.search(photo.path) for photo in listing.photos):
            listing.notes.append(
                f"PlantVillage shot each leaf about four times. To keep those photos together, put {LEAF_MAP} "
                "from its repository in the dataset's folder."
            )
        return
    try:
        leaves = TypeAdapter(dict[str, list[str]]).validate_json(path.read_bytes())
    except ValidationError:
        raise UserError(f"{path} is not PlantVillage's leaf map. Fetch it again, or remove it.") from None
    listing.photos = [
        photo._replace(group=photo.group or _leaf(photo.path, photo.label, leaves))
        for photo in listing.photos
    ]
    mapped = sum(bool(photo.group) for photo in listing.photos)
    listing.notes.append(f"{LEAF_MAP} names the leaf in {mapped:,} photos.")


def _leaf(path: str, label: str, leaves: dict[str, list[str]]) -> str:
    shot = PHOTO_NAME.sub("", path.rpartition("/")[2]).rpartition("___")[2].lower().strip()
    candidates = leaves.get(shot) or leaves.get(re.sub(r"(_final_masked| ?copy.*)+$", "", shot), [])
    # Copies of the set spell its classes in several ways. A wrong guess only ties more photos together.
    of_class = [leaf for leaf in candidates if heading(leaf.partition(":::")[0]) == heading(label)]
    return next(iter(of_class or candidates), "")
