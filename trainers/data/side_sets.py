"""Sets that are only trained on, beside the dataset: one of noisy photos, and one of organ labels."""

from contextlib import suppress

import pandas as pd

from trainers.data.census import TRAIN
from trainers.data.dataset import Dataset, prepare_dataset
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.training_settings import TrainingSettings

NOISY, ORGANS = "noisy_data", "organ_data"
"""The settings that give them."""
SHARED_SETTINGS = {"data_root", "label_case", "max_unreadable", "max_unpacked_gb"}
"""The others, such as a table's columns, describe the main dataset."""


def prepare_side_sets(main: Dataset, settings: TrainingSettings) -> dict[str, Dataset]:
    def prepare(source: str, **columns: str) -> Dataset:
        reading = DataSettings.model_validate(settings.model_dump(include=SHARED_SETTINGS) | columns)
        return prepare_dataset(source, reading, main.census.framing, beside=main)

    def prepare_for(name: str, source: str) -> Dataset:
        try:
            return prepare(source)
        except UserError as error:
            if name == ORGANS:
                with suppress(UserError):  # A table of organs need not name the species.
                    return prepare(source, label_column="organ")
            error.add_note(f"That is --{name.replace('_', '-')}, to which no column or group option applies.")
            raise

    return {
        name: prepare_for(name, source) for name in (NOISY, ORGANS) if (source := getattr(settings, name))
    }


def shows_held_out(photos: pd.DataFrame, manifest: pd.DataFrame) -> pd.Series:
    """Which photos of a side set are copies of the manifest's held-out ones, or show their observations."""
    held_out = manifest[manifest["split"] != TRAIN]
    observed = held_out[held_out["observation"] != ""]
    # Two sets may number their observations alike. Another of our classes tells that it is another plant.
    of_same_class = pd.MultiIndex.from_frame(photos[["observation", "label"]]).isin(
        pd.MultiIndex.from_frame(observed[["observation", "label"]])
    )
    of_no_class = photos["observation"].isin(observed["observation"]) & ~photos["label"].isin(
        manifest["label"]
    )
    return photos["look"].isin(held_out["look"]) | of_same_class | of_no_class
