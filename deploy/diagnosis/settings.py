"""The settings of a diagnosis."""

from pydantic import Field

from trainers.data.settings import DataSettings


class DiagnoseSettings(DataSettings):
    class_images: int = Field(default=4, ge=1, description="Validation images behind each class's curve.")
    experiment: str | None = Field(
        default=None, description="MLflow experiment (default: that of the first MODEL's run)."
    )
