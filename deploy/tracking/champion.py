"""The champion as an MLflow model."""

import io
import json
import tempfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from PIL import Image

import deploy
import trainers
from deploy.finished import FinishedRun
from deploy.models import TRAINED_ON, WEIGHTS
from deploy.tracking.runs import TrackedRun

NAME = "champion"
NEEDS = ("mlflow", "numpy", "pandas", "pillow", "pillow-heif", "safetensors", "torch")
SIGNATURE = ModelSignature(
    Schema([ColSpec("binary", "image")]),
    Schema([ColSpec("string", "label"), ColSpec("double", "probability")]),
)


def log_champion(run: TrackedRun, finished: FinishedRun) -> str:
    """The model's URI. It carries the code that it runs on, and no pickle."""
    client, card = run.client, finished.champion.card
    record = client.get_run(run.id)
    experiment = record.info.experiment_id
    # A run that was killed while logging has a model already.
    earlier = client.search_logged_models([experiment], f"source_run_id = '{run.id}'")
    parameters = {"model": card.family, "depth": str(card.depth), "image_size": str(card.image_size)}
    logged = (
        earlier[0] if earlier else client.create_logged_model(experiment, NAME, run.id, params=parameters)
    )
    with tempfile.TemporaryDirectory(prefix="cutcurve-model-") as scratch:
        weights, seen, folder = (Path(scratch, name) for name in (WEIGHTS, TRAINED_ON, NAME))
        finished.champion.save(weights)
        finished.material.seen().to_parquet(seen, index=False)
        mlflow.pyfunc.save_model(
            folder,
            python_model=str(Path(deploy.__file__).with_name("served_model.py")),
            artifacts={"weights": str(weights), "trained_on": str(seen)},
            code_paths=[str(Path(trainers.__file__).parent)],
            signature=SIGNATURE,
            input_example=_example(),
            metadata=json.loads(json.dumps(asdict(card))),
            pip_requirements=[f"{package}=={version(package).partition('+')[0]}" for package in NEEDS],
            mlflow_model=Model(run_id=run.id, model_id=logged.model_id),
        )
        client.log_model_artifacts(logged.model_id, str(folder))
    client.finalize_logged_model(logged.model_id, LoggedModelStatus.READY)
    if not (record.outputs and record.outputs.model_outputs):
        client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, step=0)])
    return logged.model_uri


def _example() -> pd.DataFrame:
    """A green square, and not one of the user's photos: the model may travel further than they should."""
    Image.new("RGB", (32, 32), "green").save(photo := io.BytesIO(), "PNG")
    return pd.DataFrame({"image": [photo.getvalue()]})
