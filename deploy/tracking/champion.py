"""The champion as an MLflow model."""

import io
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from PIL import Image

from deploy import carried_code
from deploy.finished import FinishedRun
from deploy.models import RUN_PHOTOS, TRAINED_ON
from deploy.run_photos import describe_photos, no_photos
from deploy.tracking.runs import TrackedRun
from trainers.classifier import WEIGHTS, Classifier

NAME = "champion"
SIGNATURE = ModelSignature(
    Schema([ColSpec("binary", "image")]),
    Schema([ColSpec("string", "label"), ColSpec("double", "probability"), ColSpec("boolean", "unsure")]),
)


def log_champion(run: TrackedRun, finished: FinishedRun) -> str:
    """The model's URI."""
    review = finished.outcome.review
    calibration = {
        "calibration_error_before": review.calibration_error[0],
        "calibration_error_after": review.calibration_error[1],
        "temperature": review.calibration.temperature,
        "unsure_below": review.calibration.threshold,
    }
    run.metrics(calibration, finished.outcome.champion.epochs[-1].ended_at)
    seen, (own, *beside) = finished.material.seen(), (each.manifest for each in finished.material.sets)
    manifest = pd.concat(
        [own, *(each[each["content"].isin(seen["content"])] for each in beside)], ignore_index=True
    )
    return log_model(run, finished.champion, seen, manifest)


def log_model(
    run: TrackedRun, classifier: Classifier, trained_on: pd.DataFrame, manifest: pd.DataFrame | None
) -> str:
    client, card = run.client, classifier.card
    record = client.get_run(run.id)
    experiment = record.info.experiment_id
    # A run that was killed while logging has a model already.
    earlier = client.search_logged_models([experiment], f"source_run_id = '{run.id}'")
    parameters = {"model": card.family, "depth": str(card.depth), "image_size": str(card.image_size)}
    logged = (
        earlier[0] if earlier else client.create_logged_model(experiment, NAME, run.id, params=parameters)
    )
    with tempfile.TemporaryDirectory(prefix="cutcurve-model-") as folder:
        origin = Model(run_id=run.id, model_id=logged.model_id)
        write_model(Path(folder), classifier, trained_on, origin, manifest)
        client.log_model_artifacts(logged.model_id, folder)
    client.finalize_logged_model(logged.model_id, LoggedModelStatus.READY)
    if not (record.outputs and record.outputs.model_outputs):
        client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, step=0)])
    return logged.model_uri


def write_model(
    folder: Path,
    classifier: Classifier,
    trained_on: pd.DataFrame,
    origin: Model | None,
    manifest: pd.DataFrame | None = None,
) -> None:
    """It carries the code that it runs on, and no pickle."""
    with tempfile.TemporaryDirectory(prefix="cutcurve-code-") as scratch:
        package = carried_code.write_package(Path(scratch))
        mlflow.pyfunc.save_model(
            folder,
            loader_module=f"{package.name}.{carried_code.LOADER}",
            code_paths=[str(package)],
            signature=SIGNATURE,
            input_example=_example(),
            metadata=json.loads(json.dumps(asdict(classifier.card))),
            pip_requirements=carried_code.requirements(),
            mlflow_model=origin,
        )
    (folder / WEIGHTS).parent.mkdir()
    classifier.save(folder / WEIGHTS)
    trained_on.to_parquet(folder / TRAINED_ON, index=False)
    (no_photos() if manifest is None else describe_photos(manifest)).to_parquet(
        folder / RUN_PHOTOS, index=False
    )


def _example() -> pd.DataFrame:
    """A green square, and not one of the user's photos: the model may travel further than they should."""
    Image.new("RGB", (32, 32), "green").save(photo := io.BytesIO(), "PNG")
    return pd.DataFrame({"image": [photo.getvalue()]})
