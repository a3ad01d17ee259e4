"""What `mlflow.pyfunc.load_model` and `mlflow models serve` run. A copy is stored with each model."""

import base64
import binascii
from contextlib import suppress
from itertools import starmap
from pathlib import Path

import pandas as pd
from mlflow import MlflowException

from trainers.classifier import WEIGHTS, Classifier
from trainers.data.decoding import UnreadableImage
from trainers.predictor import Predictor


class ServedModel:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self._predictor = classifier, Predictor([classifier])

    def predict(self, photos: pd.DataFrame) -> pd.DataFrame:
        """From a column `image` of photo files' bytes to each one's `label`, `probability` and `unsure`."""
        try:
            probabilities_nc = self._predictor.probabilities(starmap(_file, enumerate(photos["image"], 1)))
        except UnreadableImage as error:
            # The server answers this kind with status 400.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        card, best = self._classifier.card, probabilities_nc.max(1).astype(float)
        labels = pd.array(card.classes, dtype="str")[probabilities_nc.argmax(1)]
        return pd.DataFrame(
            {"label": labels, "probability": best, "unsure": card.is_unsure(best)}, photos.index
        )

    def get_raw_model(self) -> Classifier:
        return self._classifier


def _file(number: int, content: object) -> bytes:
    if not isinstance(content, bytes | bytearray):
        raise UnreadableImage(
            f"Image {number} is unusable: give the bytes of a photo's file, which JSON takes in base64."
        )
    # MLflow leaves the base64 of `inputs` and `instances` as it came. No photo's file is valid base64.
    with suppress(binascii.Error):
        return base64.b64decode(content.translate(None, b"\r\n"), validate=True)
    return bytes(content)


def _load_pyfunc(folder: str) -> ServedModel:
    """MLflow calls this by its name."""
    return ServedModel(Classifier.load(Path(folder, WEIGHTS)))
