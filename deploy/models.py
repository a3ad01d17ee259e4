"""From MODEL as the user gave it, an MLflow model URI, a run id or a model's folder, to the model."""

import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from trainers.classifier import WEIGHTS, Classifier
from trainers.errors import UserError
from trainers.store import open_store

DESCRIPTION, TRAINED_ON = "MLmodel", "artifacts/trained_on.parquet"
IN_MLFLOW = re.compile(r"(m-)?[0-9a-f]{32}|(models|runs|file|mlflow-artifacts):/.*")
FORMS = "Give a run id, models:/NAME@champion, the model URI that a run printed, or a model's folder."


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
    """None of the code that the model carries is run. MLflow and boto3 are imported only if they are needed."""
    if reference and os.path.isdir(os.path.expanduser(reference)):  # noqa: PTH111, PTH112 (pathlib's can raise)
        return read_model(reference, open_store(reference).read)
    if reference.startswith("s3://"):
        from trainers.s3 import check_access

        check_access(reference, write=False)
        return read_model(reference, open_store(reference).read)
    if IN_MLFLOW.fullmatch(reference):
        from deploy.tracking.lookup import find_model

        with find_model(reference) as (uri, read):
            return read_model(uri, read)
    hint = " An exported file is for ONNX Runtime." * (Path(reference).suffix == ".onnx")
    raise UserError(f"There is no model {reference}.{hint} {FORMS}")


def read_model(uri: str, read: Callable[[str], bytes]) -> StoredModel:
    try:
        weights, trained_on, description = (read(name) for name in (WEIGHTS, TRAINED_ON, DESCRIPTION))
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"{uri} holds no model that cutcurve made, or its files are gone. {FORMS}") from None
    except OSError as error:
        raise UserError(f"Cannot read the model {uri}: {error.strerror or error}.") from None
    classifier = Classifier.from_bytes(weights, f"The model {uri}")
    try:
        run_id, photos = yaml.safe_load(description).get("run_id"), pd.read_parquet(io.BytesIO(trained_on))
    except (yaml.YAMLError, AttributeError, ValueError, OSError):
        raise UserError(f"The model {uri} is damaged. Restore it from a copy.") from None
    return StoredModel(uri, run_id, classifier, photos)
