"""Where photos were put before, so that adding photos moves none of them.

No rule without a memory can do that and also give each class its exact share.
"""

from pathlib import Path

import pandas as pd

from trainers.data.cache import Entry, key_of
from trainers.data.census import SPLITS
from trainers.data.settings import DataSettings
from trainers.data.sources.sheets import read_sheet
from trainers.data.splitting import assign_splits
from trainers.errors import UserError
from trainers.store import replacing
from trainers.wording import counted

COLUMNS = ["path", "content", "split"]


def split_with_history(
    photos: pd.DataFrame, ties: list[str], settings: DataSettings, origin: str, notes: list[str]
) -> pd.Series:
    """Each source has a history for each way of splitting it."""
    shares = [round(share / sum(settings.split), 9) for share in settings.split]
    supplied = sorted(set(photos["split"]) - {""})
    grouping = (ties, settings.group_pattern, settings.group_column, settings.observation_column)
    key = key_of(origin, settings.seed, shares, supplied, grouping, settings.label_column)
    splits = fresh = assign_splits(photos.assign(earlier=""), shares, settings.seed)
    with Entry("splits", key, origin).updating() as folder:
        record = folder / "splits.parquet"
        history = pd.read_parquet(record) if record.exists() else photos[COLUMNS].iloc[:0]
        earlier = _look_up(photos, _read_manifest(settings.keep_split) if settings.keep_split else history)
        if settings.keep_split and (earlier == "").all():
            raise UserError(f"--keep-split {settings.keep_split} lists none of the photos in {origin}.")
        if ((earlier != "") & (earlier != fresh)).any():
            splits = assign_splits(photos.assign(earlier=earlier), shares, settings.seed)
        # A split that cannot be trained on is refused later, and must not bind the next attempt.
        if splits.nunique() == len(SPLITS):
            now = pd.concat([photos.assign(split=splits)[COLUMNS], history])
            with replacing(record) as partial:
                now.drop_duplicates(["path", "content"]).to_parquet(partial, index=False)

    if not settings.keep_split and (splits != fresh).any():
        notes.append(
            "The photos have changed since this machine first split them, and the earlier ones stay where "
            "they were. For this very split on another machine, give this manifest.csv to --keep-split."
        )
    if moved := ((earlier != "") & (earlier != splits) & (photos["split"] == "")).sum():
        notes.append(f"{counted(moved, 'photo')} changed split, to stay with others of the same plant.")
    return splits


def _look_up(photos: pd.DataFrame, history: pd.DataFrame) -> pd.Series:
    """A photo is known by its content, or else, as after editing its tags, by its path."""
    by_content, by_path = (
        photos[column].map(history.drop_duplicates(column).set_index(column)["split"]).astype(str)
        for column in ("content", "path")
    )
    return by_content.fillna(by_path).fillna("")


def _read_manifest(path: str) -> pd.DataFrame:
    sheet = read_sheet(Path(path), COLUMNS, None)
    if not set(COLUMNS) <= set(sheet.header):
        raise UserError(
            f"--keep-split needs a manifest as `cutcurve check --manifest` writes it, not {path}."
        )
    manifest = pd.DataFrame(sheet.rows.values(), columns=sheet.header)
    return manifest[manifest["split"].isin(SPLITS)]
