"""What `mlflow.pyfunc.load_model` and `mlflow models serve` run. A copy is stored with each model."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from trainers.classifier import Classifier

BATCH = 32


class ServedModel(PythonModel):
    # The signature says what goes in. MLflow would try to derive another from the annotations.
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        self.classifier = Classifier.load(Path(context.artifacts["weights"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None
    ) -> pd.DataFrame:
        """From a column `image` of photo files' bytes to each one's `label` and `probability`."""
        photos, classes = model_input["image"].tolist(), self.classifier.card.classes
        rows = [
            (classes[row.argmax()], float(row.max()))
            for start in range(0, len(photos), BATCH)
            for row in self.classifier.probabilities(photos[start : start + BATCH])
        ]
        return pd.DataFrame(rows, index=model_input.index, columns=["label", "probability"])


set_model(ServedModel())
