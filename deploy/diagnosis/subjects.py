"""Which of a dataset's photos each model is examined on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from deploy.diagnosis.origin import Origin
from deploy.models import StoredModel
from deploy.run_photos import among
from selector.diagnosis.examination import Subject
from trainers.data.census import TEST, TRAIN, VALIDATION
from trainers.data.labelled import LabelledImages
from trainers.data.prepared import Dataset, labelled
from trainers.errors import UserError
from trainers.models.network import Network
from trainers.wording import SYNTHETIC, counted, some_of


@dataclass(frozen=True)
class Case:
    """A model, and the dataset in its framing."""

    name: str
    model: StoredModel
    origin: Origin
    dataset: Dataset

    def __post_init__(self) -> None:
        census = self.dataset.census
        if not self.dataset.photos(VALIDATION)["label"].isin(self.classes).any():
            raise UserError(
                f"{census.name} has no validation photo for {self.name}. Classes are matched by name: "
                f"the model knows {_quoted(self.classes)}; the dataset has {_quoted(census.classes)}."
            )
        if self.photos(VALIDATION).empty:
            raise UserError(
                f"Every validation photo of {census.name} was a test photo of {self.name}. Give another split."
            )

    @cached_property
    def classes(self) -> pd.Index:
        return pd.Index(self.model.classifier.card.classes)

    @cached_property
    def spent(self) -> set[str]:
        """The photos that cannot validate this model: of plants that it trained on, or of its other splits."""
        manifest = self.dataset.manifest
        seen_plants = manifest.loc[self.model.has_seen(manifest), "group"]
        of_those = manifest.loc[manifest["group"].isin(seen_plants), "content"]
        return {*of_those, *manifest.loc[self._were_in(manifest, TRAIN, TEST), "content"]}

    @cached_property
    def training(self) -> pd.DataFrame:
        photos = pd.concat([self.photos(TRAIN), self.photos(VALIDATION)])
        return photos[self.model.has_seen(photos)]

    def photos(self, split: str) -> pd.DataFrame:
        """Those of classes that the model knows, and that were not its test photos."""
        photos = self.dataset.photos(split)
        return photos[photos["label"].isin(self.classes) & ~self._were_in(photos, TEST)]

    def images(self, photos: pd.DataFrame) -> LabelledImages:
        return labelled(self.dataset.pixels, photos, self.classes)

    def _were_in(self, photos: pd.DataFrame, *splits: str) -> pd.Series:
        return among(photos, self.model.run_photos[self.model.run_photos["split"].isin(splits)])


def make_subject(case: Case, cases: Sequence[Case]) -> tuple[Subject, list[str]]:
    """With notes on what is left out. No model among `cases` has seen its validation images, so they compare."""
    known = case.photos(VALIDATION)
    unseen = known[~known["content"].isin(set().union(*(each.spent for each in cases)))]
    classifier, best = case.model.classifier, case.model.classifier.card.epoch or 0

    def network_at(epoch: int) -> Network:
        return (classifier if epoch == best else case.origin.classifier_at(epoch)).network

    subject = Subject(
        name=case.name,
        classes=list(case.classes),
        epochs=sorted({*case.origin.epochs, best}),
        best=best,
        network_at=network_at,
        training=None if unseen.empty else case.images(case.training),
        validation=case.images(known if unseen.empty else unseen),
    )
    return subject, list(_notes(case, len(unseen)))


def _quoted(classes: Iterable[str]) -> str:
    return some_of(map(repr, classes))


def _notes(case: Case, unseen: int) -> Iterator[str]:
    census, validation = case.dataset.census, case.dataset.photos(VALIDATION)
    if not unseen:
        yield (
            "The fit is not judged, and the accuracies flatter: every validation photo shows a plant that was "
            "trained on. Give a dataset with other photos."
        )
    elif case.training.empty:
        yield f"The fit is not judged: {census.name} holds none of the photos that the model was trained on."
    if unseen and (left_out := validation["label"].isin(case.classes).sum() - unseen):
        yield f"{counted(left_out, 'validation photo')} left out, as of plants that were trained or tested on."
    if strangers := sorted(set(census.classes) - set(case.classes)):
        yield f"Classes that the model does not know are left out: {_quoted(strangers)}."
    if not case.origin.epochs:
        yield "No other epoch of this model was found in MLflow, so none is compared."
    if census.synthetic:
        yield SYNTHETIC
