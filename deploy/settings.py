"""The settings of a tracked run: a selection's, and where its results go."""

from pydantic import Field

from selector.settings import SelectSettings


class RunSettings(SelectSettings):
    storage: str | None = Field(
        default=None,
        description="Folder or s3:// prefix for checkpoints and staged data; an s3:// one also takes a new "
        "experiment's artifacts (default: $CUTCURVE_STORAGE, an experiment's own S3 location, or ./cutcurve-runs).",
    )
    experiment: str | None = Field(
        default=None, description="MLflow experiment (default: $MLFLOW_EXPERIMENT_NAME, or cutcurve)."
    )
