"""What is wrong with a dataset, or worth knowing: refusals and notes in plain words."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from trainers.data.census import SPLITS, TEST, TRAIN, VALIDATION, Skipped
from trainers.errors import UserError
from trainers.wording import counted, some_of

HEAVY_IMBALANCE = 10
SHARE_TOLERANCE = 0.04


def require_mostly_usable(usable: int, skipped: list[Skipped], limit: float, source: str) -> None:
    total = usable + len(skipped)
    if len(skipped) > limit * total:
        examples = {file.reason: file.path for file in reversed(skipped)}
        causes = "; ".join(
            f"{count:,} × {reason} (such as {examples[reason]})"
            for reason, count in Counter(file.reason for file in skipped).most_common(3)
        )
        raise UserError(
            f"{len(skipped):,} of the {total:,} photos in {source} cannot be used: {causes}. "
            f"Put them right, or raise --max-unreadable from {limit:g} to go on without them."
        )


def require_photos(labels: pd.Series, source: str) -> None:
    if labels.empty:
        raise UserError(f"{source} has no labelled photos. Give class folders or a label table.")


def require_classes(labels: pd.Series, source: str) -> None:
    if labels.nunique() < 2:
        found = f"only one class, {labels.iloc[0]}" if len(labels) else "no labelled photos"
        raise UserError(
            f"{source} has {found}. At least two classes are needed: a folder for each, or a label table."
        )


def require_every_split(manifest: pd.DataFrame) -> None:
    for split in SPLITS:
        rows = manifest[manifest["split"] == split]
        if len(rows) and rows["leaked"].all():
            raise UserError(
                f"Every {split} photo shows the same plant or image as a photo in an earlier split, so none "
                f"can be used. Drop your {split} split (for a table, --split-column none), and one is made."
            )
        if not len(rows):
            raise UserError(
                f"No photo is left for the {split} split: a class needs three different plants or photos to "
                f"be in all three splits, and the {counted(len(manifest), 'photo')} here form "
                f"{counted(manifest['group'].nunique(), 'group')}. Add photos of other plants or, if the "
                "groups are not plants, use --group-by none."
            )


def find_duplicates(manifest: pd.DataFrame, notes: list[str]) -> list[list[str]]:
    copies = defaultdict(list)
    for photo in manifest[manifest.duplicated("look", keep=False)].itertuples():
        copies[photo.look].append(photo)
    if copies:
        notes.append(f"Found {counted(len(copies), 'set')} of identical images. A set counts as one plant.")
    disputed = [
        " = ".join(f"{photo.path} ({photo.label})" for photo in photos)
        for photos in copies.values()
        if len({photo.label for photo in photos}) > 1
    ]
    if disputed:
        notes.append(
            f"Identical images under different labels, which you should check: {some_of(disputed, 3)}."
        )
    return [[photo.path for photo in photos] for photos in copies.values()]


def describe_groups(manifest: pd.DataFrame, ties: pd.DataFrame) -> str:
    if len(ties.columns):
        groups = counted(manifest["group"].nunique(), "group")
        note = f"The photos form {groups}, and no group is used in more than one split."
        if len(unmarked := manifest.loc[(ties == "").all(axis=1), "path"]):
            note += (
                f" No plant is known for {counted(len(unmarked), 'photo')}, split one by one: "
                f"{some_of(unmarked, 3)}."
            )
        return note
    example = (
        "--group-by subfolder" if manifest["subfolder"].nunique() > 1 else "a label table's group column"
    )
    return (
        "Photos are split one by one. If several show the same plant, the accuracy will be too high: "
        f"name the plant with --group-pattern or {example}."
    )


def describe_split(manifest: pd.DataFrame, supplied: set[str], shares: tuple[float, ...]) -> list[str]:
    notes = []
    if supplied & {VALIDATION, TEST}:
        made = "".join(
            f"; {split} was taken from train" for split in (VALIDATION, TEST) if split not in supplied
        )
        notes.append(f"Your own split is kept{made}.")
    else:
        got = manifest["split"].value_counts(normalize=True)[list(SPLITS)]
        if (got - np.divide(shares, sum(shares))).abs().max() > SHARE_TOLERANCE:
            actual = "/".join(f"{100 * share:.0f}" for share in got)
            notes.append(
                f"The split is {actual}: groups stay whole, and each class enters every split that it can."
            )
    if len(leaked := manifest[manifest["leaked"]]):
        notes.append(
            f"Your split leaks. Left out of validation and test, for showing the same plant or image as an "
            f"earlier split: {counted(len(leaked), 'photo')} ({some_of(leaked['path'], 3)})."
        )
    return notes


def describe_classes(manifest: pd.DataFrame, supplied: set[str]) -> list[str]:
    notes = []
    counts = class_counts(manifest)
    if len(untrained := counts.index[counts[TRAIN] == 0]):
        notes.append(f"No training photos, so these classes cannot be learnt: {some_of(untrained)}.")
    trained = counts[counts[TRAIN] > 0]
    for lacking, classes in trained.groupby([trained[VALIDATION] == 0, trained[TEST] == 0]):
        if splits := [split for split, lacks in zip((VALIDATION, TEST), lacking, strict=True) if lacks]:
            cause = (
                "None supplied" if supplied.issuperset(splits) else "Too few plants or photos to spare one"
            )
            notes.append(
                f"{cause} for {' or '.join(splits)}, so these classes are trained on but missing from those "
                f"figures: {some_of(classes.index)}."
            )
    sizes = trained[TRAIN]
    if sizes.max() >= HEAVY_IMBALANCE * sizes.min():
        notes.append(
            f"The classes are heavily imbalanced: {sizes.idxmax()} has {sizes.max():,} training photos and "
            f"{sizes.idxmin()} has {sizes.min():,}. Read macro-F1 beside accuracy, and consider --balance."
        )
    return notes


def class_counts(manifest: pd.DataFrame) -> pd.DataFrame:
    """The photos in use: a row for each class, a column for each split."""
    used = (~manifest["leaked"]).groupby([manifest["label"], manifest["split"]]).sum()
    return used.unstack(fill_value=0).reindex(columns=list(SPLITS), fill_value=0)
