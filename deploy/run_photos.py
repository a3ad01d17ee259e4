"""What a model keeps of its run's photos, so that it knows them again wherever it goes."""

from pathlib import PurePosixPath

import pandas as pd

from trainers.data.cache import key_of

COLUMNS = ["content", "look", "label", "split", "stem"]


def no_photos() -> pd.DataFrame:
    return pd.DataFrame(columns=COLUMNS, dtype=str)


def describe_photos(manifest: pd.DataFrame) -> pd.DataFrame:
    """A leaked photo is in no split."""
    split = manifest["split"].mask(manifest["leaked"], "")
    return manifest.assign(split=split, stem=hashed_stems(manifest["path"]))[COLUMNS]


def hashed_stems(paths: pd.Series) -> list[str]:
    """Hashed, since the model may travel further than the file names should."""
    return [key_of(PurePosixPath(path).stem.casefold()) for path in paths]


def among(photos: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """The same file, or one that decodes to the same square, as after its tags were edited."""
    return photos["content"].isin(known["content"]) | photos["look"].isin(known["look"])
