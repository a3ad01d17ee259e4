"""A new model against an earlier one, on validation images that neither trained on."""

from itertools import compress

import numpy as np
import pandas as pd
import torch

from deploy.models import StoredModel
from selector.records import Record
from trainers.class_names import class_numbers
from trainers.classifier import Classifier
from trainers.data.batches import Batches
from trainers.data.census import VALIDATION
from trainers.data.dataset import Dataset
from trainers.data.fingerprints import fingerprint_files
from trainers.data.framing import Framing
from trainers.data.labelled import LabelledImages
from trainers.data.pixels import PixelFile, decode_files
from trainers.data.settings import DataSettings
from trainers.data.sources.layouts import list_photos
from trainers.data.sources.locating import locate
from trainers.data.staging import is_prepared
from trainers.errors import UserError
from trainers.evaluation import exact_logits
from trainers.wording import some_of


class Contest(Record):
    images: int
    accuracy: float
    holder_accuracy: float

    @property
    def won(self) -> bool:
        return self.accuracy > self.holder_accuracy


def hold_contest(new: StoredModel, holder: StoredModel, dataset: Dataset, settings: DataSettings) -> Contest:
    """Each sees the photos as it was trained to. A UserError says why there can be no fair contest."""
    card = holder.classifier.card
    if lost := sorted(compress(card.classes, class_numbers(card.classes, new.classifier.card.classes) < 0)):
        raise UserError(f"The holder knows classes that the new model lacks: {some_of(lost)}.")
    ours = dataset.photos(VALIDATION)
    ours = ours[~new.has_seen(ours) & ~ours["content"].isin(holder.trained_on["content"])]
    theirs, pixels = ours, dataset.pixels
    if len(ours) and card.framing != dataset.census.framing:
        theirs, pixels = _decoded_again(ours, dataset, settings, card.framing)
    fair = ~holder.has_seen(theirs).to_numpy()
    if not fair.any():
        raise UserError("One or the other trained on every validation image.")
    return Contest(
        images=int(fair.sum()),
        accuracy=_accuracy(new.classifier, ours[fair], dataset.pixels),
        holder_accuracy=_accuracy(holder.classifier, theirs[fair], pixels),
    )


def _accuracy(classifier: Classifier, photos: pd.DataFrame, pixels: PixelFile) -> float:
    """Classes are matched by name, so a photo of one that it does not know is a mistake."""
    truth = class_numbers(photos["label"], classifier.card.classes)
    images = LabelledImages(pixels, photos["row"].to_numpy(np.int64), truth)
    logits_nc = exact_logits(classifier.model, Batches(images, torch.device("cpu")))
    return float((logits_nc.argmax(1) == truth).mean())


def _decoded_again(
    photos: pd.DataFrame, dataset: Dataset, settings: DataSettings, framing: Framing
) -> tuple[pd.DataFrame, PixelFile]:
    """These photos alone, from their files: resizing our pixels again would put the holder at a disadvantage."""
    source, manifest = dataset.census.source, dataset.manifest
    if is_prepared(source):
        raise UserError(
            f"The holder takes photos at {framing}, and a staged dataset cannot be decoded again."
        )
    root = list_photos(locate(source, settings).path, settings).root
    files = fingerprint_files(root, manifest["path"].tolist(), source).set_index(manifest.index)
    files = files.loc[photos.index].assign(path=photos["path"])
    if (files["content"] != photos["content"]).any():
        raise UserError(f"{source} has changed since the run began.")
    path, decoded = decode_files(root, files, framing, source)
    if decoded["problem"].any():
        raise UserError(f"Not every validation image can be decoded at {framing}.")
    again = photos[["content", "label"]].merge(decoded, on="content", how="left")
    return again, PixelFile(path, framing.side)
