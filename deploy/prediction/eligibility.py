"""Which photos of a dataset can test a model fairly, and why the others cannot."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from deploy.census import MANIFEST
from deploy.models import StoredModel
from deploy.tracking.server import TRACKING_FAILURES, connect
from trainers.data.census import TEST, VALIDATION, some_of
from trainers.data.exam import Exam
from trainers.errors import UserError

TRAINED_ON, VALIDATED_ON, SAME_PLANT = "trained_on", "validated_on", "same_plant"
UNKNOWN_CLASS, NOISY = "unknown_class", "noisy"
REASONS = {
    TRAINED_ON: "that the model trained on",
    VALIDATED_ON: "that the model was chosen and calibrated on",
    SAME_PLANT: "of the plants that served in training or validation",
    UNKNOWN_CLASS: "of classes that the model does not know",
    NOISY: "with labels that are not trusted",
}


@dataclass(frozen=True)
class Eligible:
    photos: pd.DataFrame
    """With the number of their class as `truth`."""
    left_out: pd.DataFrame
    """Each with its `reason`, one of REASONS."""
    notes: list[str]


def find_eligible(
    exam: Exam, models: Sequence[StoredModel], classes: Sequence[str], only_fresh: bool
) -> Eligible:
    """`only_fresh` also leaves out what shaped a model in other ways than by training."""
    photos, notes = exam.photos, []
    seen = pd.concat(
        [model.has_seen(exam.framed[model.classifier.card.framing].of(photos)) for model in models], axis=1
    ).any(axis=1)
    photos = photos.assign(truth=photos["label"].map(_class_numbers(photos["label"], classes)), reason="")

    def leave_out(rows: pd.Series, reason: str) -> None:
        photos.loc[rows & (photos["reason"] == ""), "reason"] = reason

    leave_out(seen, TRAINED_ON)
    leave_out(~photos["trusted"], NOISY)
    for model in models if only_fresh else ():
        if (splits := _splits_in_its_run(model)).empty and seen.any():
            notes.append(
                f"The run that made {model.uri} is not in this MLflow store, so its validation photos cannot be "
                "told from new ones. For the test photos alone, use --on test with that run's --seed and --split."
            )
        split = photos["content"].map(splits)
        leave_out(split == VALIDATION, VALIDATED_ON)
        used = seen | (split.notna() & (split != TEST))
        leave_out(photos["group"].isin(photos.loc[used, "group"]) & (split != TEST), SAME_PLANT)
    leave_out(photos["truth"] < 0, UNKNOWN_CLASS)

    fit = photos["reason"] == ""
    eligible = Eligible(photos[fit], photos[~fit], notes)
    if not fit.any():
        raise UserError(
            f"No photo of {exam.name} can test this model. {' '.join(describe_left_out(eligible.left_out))} "
            f"Give other photos, of its classes: {some_of(classes)}."
        )
    return eligible


def describe_left_out(left_out: pd.DataFrame) -> list[str]:
    lines = []
    for reason, words in REASONS.items():
        if len(photos := left_out[left_out["reason"] == reason]):
            names = f" ({some_of(sorted(photos['label'].unique()))})" if reason == UNKNOWN_CLASS else ""
            lines.append(f"Left out: {len(photos):,} photo{'s' * (len(photos) > 1)} {words}{names}.")
    return lines


def _class_numbers(labels: pd.Series, classes: Sequence[str]) -> dict[str, int]:
    """By name, or −1. Letter case counts only where it tells two classes apart."""
    names, numbers = labels.unique().tolist(), {name: number for number, name in enumerate(classes)}
    ours, theirs = (Counter(map(str.casefold, each)) for each in (classes, names))
    folded = {
        key: number for name, number in numbers.items() if ours[key := name.casefold()] == theirs[key] == 1
    }
    return {name: numbers.get(name, folded.get(name.casefold(), -1)) for name in names}


def _splits_in_its_run(model: StoredModel) -> pd.Series:
    """By content, from the run's own manifest: no seed, option or history of this machine has to match."""
    if model.run_id:
        try:
            with tempfile.TemporaryDirectory(prefix="cutcurve-manifest-") as scratch:
                path = connect().download_artifacts(model.run_id, f"data/{MANIFEST}", scratch)
                manifest = pd.read_csv(path, usecols=["content", "split", "leaked"], dtype={"content": str})
        except TRACKING_FAILURES:
            return pd.Series(dtype=str)
        manifest["split"] = manifest["split"].mask(manifest["leaked"], "leaked")
        # Of copies that lie in several splits, the one that was in use counts.
        return manifest.sort_values("leaked").drop_duplicates("content").set_index("content")["split"]
    return pd.Series(dtype=str)
