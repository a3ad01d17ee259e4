"""From DATASET as the user gave it to a prepared dataset: find, list, decode, group, split, save."""

import pandas as pd

from trainers.data import findings
from trainers.data.census import SPLITS, TRAIN, Census
from trainers.data.framing import Framing
from trainers.data.grouping import find_ties, join_groups
from trainers.data.history import split_with_history
from trainers.data.pixels import decode_files
from trainers.data.prepared import Dataset, hash_rows, open_dataset, save_dataset
from trainers.data.settings import DataSettings
from trainers.data.sieve import Sieve
from trainers.data.sources.layouts import list_photos
from trainers.data.sources.locating import locate
from trainers.data.splitting import find_leaks
from trainers.data.staging import fetch_dataset, is_prepared
from trainers.errors import UserError

__all__ = ["Dataset", "open_dataset", "prepare_dataset"]

DIGESTED = ["content", "label", "split", "leaked", "observation", "organ", "trusted"]
COLUMNS = [
    "path",
    "label",
    "split",
    "group",
    "observation",
    "organ",
    "trusted",
    "leaked",
    "content",
    "look",
    "row",
]


def prepare_dataset(
    source: str, settings: DataSettings, framing: Framing | None = None, beside: Dataset | None = None
) -> Dataset:
    """`source` is a known name, a folder, an archive, a label table, or an s3:// address.

    `framing` is that of the model that will see it, where that is not the one that `settings` describe.
    A set `beside` another is only trained on: it is not split, and may have few photos or one class.
    """
    framing = framing or settings.framing
    if is_prepared(source):
        return _already_prepared(source, framing)
    place = locate(source, settings)
    listing = list_photos(place.path, settings, beside.census.classes if beside else ())
    notes = listing.notes
    sieve = Sieve(
        listing,
        settings,
        place.source,
        findings.require_photos if beside else findings.require_classes,
    )
    photos = sieve.readable()
    pixels, index = decode_files(listing.root, photos, framing, place.source)
    photos = sieve.usable(photos.merge(index, on="content"))
    photos = (
        photos.assign(split=TRAIN, leaked=False)
        if beside
        else split_photos(photos, settings, place.source, notes)
    )
    duplicates = findings.find_duplicates(photos, notes)

    census = Census(
        name=place.name,
        source=place.source,
        digest=hash_rows(photos[DIGESTED].sort_values(DIGESTED)),
        image_size=framing.side,
        resize=framing.resize,
        synthetic=place.synthetic,
        images=len(photos),
        classes=photos["label"].value_counts().sort_index().to_dict(),
        splits={split: (photos["split"] == split).sum() for split in SPLITS},
        skipped=sorted(listing.skipped, key=lambda file: file.path),
        duplicates=duplicates,
        leaked=photos.loc[photos["leaked"], "path"].tolist(),
        notes=[*place.notes(len(photos), photos["label"].nunique()), *notes],
    )
    return save_dataset(census, photos[COLUMNS], pixels)


def split_photos(photos: pd.DataFrame, settings: DataSettings, source: str, notes: list[str]) -> pd.DataFrame:
    """The photos with their final `group`, `split` and `leaked`."""
    ties = find_ties(photos, settings)
    photos = photos.assign(**join_groups(photos, ties))
    if photos["split"].nunique() == 1:  # A folder that merely happens to be called `test`.
        photos["split"] = ""
    supplied = set(photos["split"])
    photos["split"] = split_with_history(photos, list(ties), settings, source, notes)
    photos["leaked"] = find_leaks(photos)
    findings.require_every_split(photos)
    if source != "demo":
        notes.append(findings.describe_groups(photos, ties))
    notes += findings.describe_split(photos, supplied, settings.split)
    notes += findings.describe_classes(photos, supplied)
    return photos


def _already_prepared(address: str, framing: Framing) -> Dataset:
    dataset = fetch_dataset(address)
    if (prepared := dataset.census.framing) != framing:
        raise UserError(
            f"{address} was prepared at {prepared}, not at {framing}. "
            "Use the --image-size and --model that it was prepared for, or give the original dataset."
        )
    return dataset
