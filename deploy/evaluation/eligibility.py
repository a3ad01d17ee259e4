"""Which photos of a dataset can test a model fairly, and why the others cannot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import pandas as pd

from deploy.models import StoredModel
from deploy.run_photos import among, hashed_stems
from trainers.class_names import class_numbers
from trainers.data.census import TEST, VALIDATION
from trainers.data.exam import Exam
from trainers.errors import UserError
from trainers.wording import counted, some_of

Part = Literal["auto", "all", "test", "validation"]
TRAINED_ON, VALIDATED_ON, SAME_PLANT = "trained_on", "validated_on", "same_plant"
UNKNOWN_CLASS, NOISY, CONFLICTING, COPY = "unknown_class", "noisy", "conflicting_labels", "copy"
REASONS = {
    TRAINED_ON: "that the model trained on",
    VALIDATED_ON: "that the model was chosen and calibrated on",
    SAME_PLANT: "of the plants that served in training or validation",
    UNKNOWN_CLASS: "of classes that the model does not know",
    NOISY: "with labels that are not trusted",
    CONFLICTING: "with an identical copy under another label",
    COPY: "identical to one that is scored",
}


@dataclass(frozen=True)
class Eligible:
    photos: pd.DataFrame
    """With the number of their class as `truth`."""
    left_out: pd.DataFrame
    """Each with its `reason`, one of REASONS."""
    notes: list[str]


def find_eligible(exam: Exam, models: Sequence[StoredModel], classes: Sequence[str], part: Part) -> Eligible:
    photos = exam.photos.assign(truth=class_numbers(exam.photos["label"], classes), reason="")
    views = [(model, exam.framed[model.classifier.card.framing].of(photos)) for model in models]

    def leave_out(rows: pd.Series, reason: str) -> None:
        photos.loc[rows & (photos["reason"] == ""), "reason"] = reason

    seen = pd.concat([model.has_seen(framed) for model, framed in views], axis=1).any(axis=1)
    leave_out(seen, TRAINED_ON)
    leave_out(~photos["trusted"], NOISY)
    for model, framed in views:
        known, split = model.run_photos, model.run_photos["split"]
        if part in ("auto", "test"):
            leave_out(among(framed, known[split == VALIDATION]), VALIDATED_ON)
        if part == "auto":
            used = photos.loc[seen | among(framed, known[split != TEST]), "group"]
            leave_out(photos["group"].isin(used) & ~among(framed, known[split == TEST]), SAME_PLANT)
    leave_out(photos["truth"] < 0, UNKNOWN_CLASS)

    # An image counts once, or as often as in the run's own figure, which this one must equal.
    model, framed = views[0]
    in_run = _times_in_run(model, framed, classes, VALIDATION if part == "validation" else TEST)
    labels = framed["label"].where(framed["trusted"]).groupby(framed["look"]).transform("nunique")
    leave_out((labels > 1) & (in_run == 0), CONFLICTING)
    earlier = framed.groupby(["look", "label", photos["reason"]]).cumcount()
    leave_out(earlier >= in_run.clip(lower=1), COPY)

    fit = photos["reason"] == ""
    notes = [note for model, framed in views for note in _note_namesakes(model, framed[fit], classes)]
    if copies := framed.loc[fit, "look"].duplicated().sum():
        notes.append(
            f"Scored, as in the run's own figure: {counted(copies, 'identical copy', 'identical copies')}."
        )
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
            lines.append(f"Left out: {counted(len(photos), 'photo')} {words}{names}.")
    return lines


def _times_in_run(model: StoredModel, photos: pd.DataFrame, classes: Sequence[str], split: str) -> pd.Series:
    """How often that split of its run had each photo, under this label."""
    known = model.run_photos[model.run_photos["split"] == split]
    counts = Counter(zip(known["look"], class_numbers(known["label"], classes), strict=True))
    return pd.Series([counts[key] for key in zip(photos["look"], photos["truth"], strict=True)], photos.index)


def _note_namesakes(model: StoredModel, photos: pd.DataFrame, classes: Sequence[str]) -> Iterator[str]:
    """A converted copy decodes to another square, but often keeps its name. Names prove too little to drop it."""
    known = model.run_photos
    trained, new = known[model.has_seen(known)], photos[~among(photos, known)]
    names = set(zip(trained["stem"], class_numbers(trained["label"], classes), strict=True))
    alike = (name in names for name in zip(hashed_stems(new["path"]), new["truth"], strict=True))
    if paths := list(compress(new["path"], alike)):
        yield (
            f"Scored, but named and labelled like training photos: {counted(len(paths), 'photo')} "
            f"({some_of(paths, 3)}). If they are converted or resized copies, the figures are too high."
        )
