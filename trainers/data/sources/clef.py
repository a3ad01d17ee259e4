"""PlantCLEF and ImageCLEF: beside each photo, an XML file of the same name."""

import re
from pathlib import Path

from lxml import etree

from trainers.data.census import TEST
from trainers.data.sources.listing import PHOTO_NAME, Listing, Photo, split_in_path
from trainers.wording import counted

BARE_AMPERSAND = re.compile(rb"&(?!(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
PARSER = etree.XMLParser(resolve_entities=False)


def pair_with_records(photos: list[str], files: list[str]) -> dict[str, str]:
    records = {file[:-4]: file for file in files if file.lower().endswith(".xml")}
    return {photo: record for photo in photos if (record := records.get(PHOTO_NAME.sub("", photo)))}


def is_clef(root: Path, records: dict[str, str]) -> bool:
    """Annotation tools put XML beside photos too, but with other fields. Test records may lack the class."""
    sample = list(records.values())[:: max(1, len(records) // 20)]
    return any("ClassId" in _fields(root / record) for record in sample)


def read_clef(root: Path, photos: list[str], records: dict[str, str]) -> Listing:
    """The label is the ClassId, which run files are written in."""
    listing = Listing(root)
    unlabelled = 0
    for path in photos:
        fields = _fields(root / records[path]) if path in records else {}
        split = split_in_path(path)
        if label := fields.get("ClassId"):
            listing.photos.append(_described(Photo(path, label, split), fields))
        elif split == TEST:
            unlabelled += 1
        else:
            listing.skip(
                path,
                "its XML file is damaged or has no ClassId" if path in records else "no XML file beside it",
            )
    if unlabelled:
        listing.notes.append(f"Left out {counted(unlabelled, 'test photo')} without a label.")
    return listing


def group_by_observation(listing: Listing) -> None:
    """Photos that a table or folders give other labels are still of the plants in their records."""
    if any(photo.observation for photo in listing.photos):
        return
    records = {photo.path: PHOTO_NAME.sub("", photo.path) + ".xml" for photo in listing.photos}
    if is_clef(listing.root, records):
        listing.photos = [
            _described(photo, _fields(listing.root / records[photo.path])) for photo in listing.photos
        ]


def _described(photo: Photo, fields: dict[str, str]) -> Photo:
    return photo._replace(
        observation=observation_in(fields),
        organ=photo.organ or fields.get("Content", "").lower(),
    )


def observation_in(fields: dict[str, str]) -> str:
    return fields.get("ObservationId") or fields.get("IndividualPlantId", "")


def fields_of(record: bytes) -> dict[str, str]:
    try:
        image = etree.fromstring(BARE_AMPERSAND.sub(b"&amp;", record), PARSER)
    except etree.XMLSyntaxError:
        return {}
    return {field.tag: (field.text or "").strip() for field in image}


def _fields(record: Path) -> dict[str, str]:
    try:
        return fields_of(record.read_bytes())
    except OSError:
        return {}
