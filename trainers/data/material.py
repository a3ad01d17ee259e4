"""What a training learns from: the dataset, and any noisy set or set of organ labels beside it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from trainers.data.cache import key_of
from trainers.data.census import TEST, TRAIN, VALIDATION
from trainers.data.dataset import Dataset
from trainers.data.labelled import JoinedPixels, LabelledImages, Pixels, Splits
from trainers.data.labels import organ_keys
from trainers.data.prepared import labelled
from trainers.data.side_sets import NOISY, ORGANS, prepare_side_sets, shows_held_out
from trainers.errors import UserError
from trainers.training_settings import TrainingSettings
from trainers.wording import counted, some_of

ORGANS_HELD_OUT = 10
"""One in so many photos of a set of organs serves to tell when the organ stage has stalled."""


@dataclass(frozen=True)
class Material:
    """Validation and test always come from the trusted photos of `dataset`."""

    dataset: Dataset
    settings: TrainingSettings

    @cached_property
    def side_sets(self) -> dict[str, Dataset]:
        """By the name of the setting that gives each."""
        return prepare_side_sets(self.dataset, self.settings)

    @property
    def sets(self) -> list[Dataset]:
        return [self.dataset, *self.side_sets.values()]

    @property
    def digest(self) -> str:
        digests = [each.census.digest for each in self.sets]
        return key_of(*digests) if self.side_sets else digests[0]

    def splits(self) -> Splits:
        classes = pd.Index(self.dataset.census.classes)
        held_out = (self.dataset.photos(split) for split in (VALIDATION, TEST))
        train, validation, test = (
            self._images(each, "label", classes) for each in (self.training_photos, *held_out)
        )
        return Splits(
            tuple(classes), train, validation, test, self._by_organ() if self.settings.staged else None
        )

    @cached_property
    def training_photos(self) -> pd.DataFrame:
        photos = self.dataset.photos(TRAIN)
        if NOISY in self.side_sets:
            noisy = self._side_photos(NOISY).assign(trusted=False)
            usable = noisy["label"].isin(list(self.dataset.census.classes))
            if self.settings.train_on == "both":
                usable &= ~noisy["look"].isin(photos["look"])
            photos = pd.concat([photos, noisy[usable]], ignore_index=True)
        if self.settings.train_on == "both":
            photos = photos.assign(weight=np.where(photos["trusted"], 1, self.settings.noisy_weight))
        else:
            photos = photos[photos["trusted"] == (self.settings.train_on == "trusted")]
        if photos.empty or (
            self.settings.noisy_data and self.settings.train_on == "both" and photos["trusted"].all()
        ):
            raise UserError(
                "No noisy photo can be trained on. Give --noisy-data with other photos, under the class names of "
                "the trusted set, or a label table with a `trusted` column."
            )
        return _fraction(photos, self.settings.train_fraction, self.settings.seed)

    def seen(self) -> pd.DataFrame:
        """The `content` and `look` of every photo that shapes the weights."""
        parts = [self.training_photos]
        parts += [self._organ_photos(TRAIN)] if self.settings.staged else []
        parts += [self.dataset.photos(VALIDATION)] if self.settings.final_epochs else []
        return pd.concat(parts)[["content", "look"]].drop_duplicates()

    def notes(self) -> list[str]:
        photos, notes = self.training_photos, []
        if (fraction := self.settings.train_fraction) < 1:
            notes.append(
                f"Only {counted(len(photos), 'photo')} served in training: --train-fraction is {fraction:g}."
            )
        if "weight" in photos and (noisy := int((~photos["trusted"]).sum())):
            notes.append(
                f"{counted(noisy, 'noisy photo')} train too, each with weight {self.settings.noisy_weight:g}."
            )
        noisy_classes = self.side_sets.get(NOISY, self.dataset).census.classes
        if strangers := sorted(set(noisy_classes) - set(self.dataset.census.classes)):
            notes.append(f"Noisy classes that the trusted set lacks are left out: {some_of(strangers)}.")
        for name, side_set in self.side_sets.items():
            census, copies = side_set.census, len(side_set.manifest) - len(self._side_photos(name))
            left_out = {"held-out photos or observations": copies, "unusable files": len(census.skipped)}
            notes += [
                f"Left out of {census.name}, as {why}: {count:,}." for why, count in left_out.items() if count
            ]
        if self.settings.staged:
            organs = self._organ_photos(TRAIN)["organ"].value_counts().sort_index()
            notes.append(
                f"Organs to learn: {some_of((f'{name} ({count:,})' for name, count in organs.items()), 10)}."
            )
        return notes

    def _side_photos(self, name: str) -> pd.DataFrame:
        """Its rows follow those of the sets before it. No held-out photo may come back through it."""
        before = self.sets[: list(self.side_sets).index(name) + 1]
        photos = self.side_sets[name].manifest.sort_values(["content", "label"])
        photos = photos[~shows_held_out(photos, self.dataset.manifest)]
        return photos.assign(row=photos["row"] + sum(each.pixels.shape[0] for each in before))

    def _organ_photos(self, split: str) -> pd.DataFrame:
        photos = self.training_photos if split == TRAIN else self.dataset.photos(split)
        if ORGANS in self.side_sets:
            others = self._side_photos(ORGANS)
            if (others["organ"] == "").all():
                others = others.assign(organ=others["label"])
            held_out = np.arange(1, len(others) + 1) % ORGANS_HELD_OUT == 0
            photos = pd.concat([photos, others[held_out == (split == VALIDATION)]])
        return photos.assign(organ=organ_keys(photos["organ"]), weight=1.0).query("organ != ''")

    def _by_organ(self) -> Splits:
        train, validation = self._organ_photos(TRAIN), self._organ_photos(VALIDATION)
        organs = pd.Index(sorted(train["organ"].unique()))
        if len(organs) < 2:
            found = f"all are '{organs[0]}'" if len(organs) else "no training photo has one"
            raise UserError(
                f"HGO-CNN needs labels of two or more organs, such as leaf and flower, and {found}. Give some of "
                "the photos an `organ` column in a label table, or give --organ-data, with a folder for each organ."
            )
        validation = validation[validation["organ"].isin(organs)]
        held_out = self._images(train if validation.empty else validation, "organ", organs)
        return Splits(tuple(organs), self._images(train, "organ", organs), held_out, held_out)

    def _images(self, photos: pd.DataFrame, column: str, classes: pd.Index) -> LabelledImages:
        weighted = "weight" in photos and (photos["weight"] != 1).any()
        weights = photos["weight"].to_numpy(np.float32) if weighted else None
        return replace(labelled(self._pixels, photos, classes, column), weights=weights)

    @cached_property
    def _pixels(self) -> Pixels:
        parts = [each.pixels for each in self.sets]
        return JoinedPixels(parts) if self.side_sets else parts[0]


def _fraction(photos: pd.DataFrame, fraction: float, seed: int) -> pd.DataFrame:
    """That share of each class, and at least one photo. A smaller share is part of every larger one."""
    if fraction == 1:
        return photos
    lots = pd.Series(np.random.default_rng(seed).random(len(photos)), photos.index).groupby(photos["label"])
    return photos[lots.rank() <= np.maximum(1, np.round(lots.transform("size") * fraction))]
