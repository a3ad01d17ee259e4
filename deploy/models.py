"""From MODEL as the user gave it, an MLflow model URI or a run id, to the model."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from mlflow.artifacts import download_artifacts
from mlflow.models import Model

from deploy.addresses import tracking_uri, without_password
from deploy.tracking.server import TRACKING_FAILURES, connect
from trainers.classifier import Classifier
from trainers.errors import UserError
from trainers.s3 import share_endpoint

WEIGHTS, TRAINED_ON = "model.safetensors", "trained_on.parquet"
RUN_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class StoredModel:
    uri: str
    run_id: str | None
    classifier: Classifier
    trained_on: pd.DataFrame
    """The `content` and `look` of each photo, as in a manifest."""

    def has_seen(self, photos: pd.DataFrame) -> pd.Series:
        """For rows of a manifest that was prepared in this model's framing."""
        return photos["content"].isin(self.trained_on["content"]) | photos["look"].isin(
            self.trained_on["look"]
        )


def open_model(reference: str) -> StoredModel:
    """None of the code that the model carries is run."""
    if Path(reference).is_dir():
        return _read(Path(reference), reference)
    share_endpoint()
    client = connect()
    try:
        uri = client.get_run(reference).data.tags["model_uri"] if RUN_ID.fullmatch(reference) else reference
        with tempfile.TemporaryDirectory(prefix="cutcurve-model-") as scratch:
            return _read(Path(download_artifacts(uri, dst_path=scratch)), uri)
    except TRACKING_FAILURES:
        raise UserError(f"There is no model {reference} in {without_password(tracking_uri())}.") from None


def _read(folder: Path, uri: str) -> StoredModel:
    files = folder / "artifacts"
    return StoredModel(
        uri, Model.load(folder).run_id, Classifier.load(files / WEIGHTS), pd.read_parquet(files / TRAINED_ON)
    )
