"""From MODEL as the user gave it, an MLflow model URI, a run id or a model's folder, to the model."""

import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd
import yaml

from deploy.run_photos import among, no_photos
from trainers.classifier import WEIGHTS, Classifier
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.store import open_store

DESCRIPTION, TRAINED_ON, RUN_PHOTOS = (
    "MLmodel",
    "artifacts/trained_on.parquet",
    "artifacts/run_photos.parquet",
)
IN_MLFLOW = re.compile(r"(m-)?[0-9a-f]{32}|(models|runs|file|mlflow-artifacts):/.*")
FORMS = "Give a run id, models:/NAME@champion, the model URI that a run printed, or a model's folder."
Reading = TypeVar("Reading", bound=DataSettings)


@dataclass(frozen=True)
class StoredModel:
    uri: str
    run_id: str | None
    classifier: Classifier
    trained_on: pd.DataFrame
    """The `content` and `look` of each photo, as in a manifest."""
    run_photos: pd.DataFrame = field(default_factory=no_photos)
    """Those of every split of its run, from `describe_photos`."""

    def has_seen(self, photos: pd.DataFrame) -> pd.Series:
        """For rows of a manifest that was prepared in this model's framing."""
        return among(photos, self.trained_on)

    def reading(self, source: str | None, given: Reading) -> tuple[str | None, Reading]:
        """The dataset, by default its run's, and how to read it. Another gets only the run's seed and split."""
        from deploy.tracking.lookup import dataset_of_run

        own, recorded = dataset_of_run(self.run_id) or (None, {})
        source = source or own
        same = own and source and os.path.realpath(own) == os.path.realpath(typed_path(source))
        names = DataSettings.model_fields.keys() - {"image_size"} if same else {"seed", "split"}
        defaults = {name: value for name, value in recorded.items() if name in names}
        return source, given.model_validate(defaults | given.model_dump(exclude_unset=True))


def open_model(reference: str) -> StoredModel:
    """None of the code that the model carries is run. MLflow and boto3 are imported only if they are needed."""
    if reference and os.path.isdir(typed_path(reference)):  # noqa: PTH112 - Path.is_dir raises on a long name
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
        weights, description, *tables = map(read, (WEIGHTS, DESCRIPTION, TRAINED_ON, RUN_PHOTOS))
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"{uri} holds no model that cutcurve made, or its files are gone. {FORMS}") from None
    except OSError as error:
        raise UserError(f"Cannot read the model {uri}: {error.strerror or error}.") from None
    classifier = Classifier.from_bytes(weights, f"The model {uri}")
    try:
        run_id = yaml.safe_load(description).get("run_id")
        trained_on, run_photos = (pd.read_parquet(io.BytesIO(table)) for table in tables)
    except (yaml.YAMLError, AttributeError, ValueError, OSError):
        raise UserError(f"The model {uri} is damaged. Restore it from a copy.") from None
    return StoredModel(uri, run_id, classifier, trained_on, run_photos)
