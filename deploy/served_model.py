"""What `mlflow.pyfunc.load_model` and `mlflow models serve` run. A copy is stored with each model."""

import base64
import binascii
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from mlflow import MlflowException

from trainers.classifier import WEIGHTS, Classifier
from trainers.data.decoding import UnreadableImage

BATCH = 32


class ServedModel:
    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def predict(self, photos: pd.DataFrame) -> pd.DataFrame:
        """From a column `image` of photo files' bytes to each one's `label`, `probability` and `unsure`."""
        card, files, rows = self.classifier.card, list(enumerate(photos["image"], 1)), []
        for start in range(0, len(files), BATCH):
            pixels_nhwc = np.stack([self._decode(*file) for file in files[start : start + BATCH]])
            for row in self.classifier.probabilities_of_pixels(pixels_nhwc):
                rows.append((card.classes[row.argmax()], float(row.max()), bool(card.is_unsure(row.max()))))
        return pd.DataFrame(rows, index=photos.index, columns=["label", "probability", "unsure"])

    def get_raw_model(self) -> Classifier:
        return self.classifier

    def _decode(self, number: int, content: object) -> np.ndarray:
        try:
            if not isinstance(content, bytes | bytearray):
                raise UnreadableImage("give the bytes of a photo's file, which JSON takes in base64")
            # MLflow leaves the base64 of `inputs` and `instances` as it came. No photo's file is valid base64.
            with suppress(binascii.Error):
                content = base64.b64decode(content.translate(None, b"\r\n"), validate=True)
            return self.classifier.decode(bytes(content))
        except UnreadableImage as error:
            # The server answers this kind with status 400.
            raise MlflowException.invalid_parameter_value(f"Image {number} is unusable: {error}.") from None


def _load_pyfunc(folder: str) -> ServedModel:
    """MLflow calls this by its name."""
    return ServedModel(Classifier.load(Path(folder, WEIGHTS)))
