"""What the run that trained a model still knows of it: its earlier epochs, its split and its test photos."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd
from mlflow import MlflowClient, MlflowException

from deploy.census import MANIFEST
from deploy.tracking.conclusion import EPOCHS
from trainers.classifier import Classifier
from trainers.data.census import TEST, TRAIN

CENSUS_FOLDER = "data"
SPLITTING = ("seed", "split")


@dataclass(frozen=True)
class Origin:
    """Empty for a model whose run is not in this store."""

    experiment: str | None = None
    splitting: dict[str, str] = field(default_factory=dict)
    epochs: dict[int, Path] = field(default_factory=dict)
    test_photos: frozenset[str] = frozenset()
    """Their `content`."""
    training_split: frozenset[str] = frozenset()
    """Also where `--train-fraction` used only a part of it: the rest may show the same plants."""

    @classmethod
    def fetch(cls, client: MlflowClient, run_id: str | None, scratch: Path) -> Self:
        """Its files are downloaded into `scratch`."""
        try:
            run = client.get_run(run_id) if run_id else None
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            run = None
        if run is None:
            return cls()
        (folder := scratch / run.info.run_id).mkdir(exist_ok=True)

        def download(inside: str, ending: str) -> list[Path]:
            names = [file.path for file in client.list_artifacts(run.info.run_id, inside)]
            wanted = [name for name in names if name.endswith(ending)]
            return [Path(client.download_artifacts(run.info.run_id, name, str(folder))) for name in wanted]

        manifests = [
            pd.read_csv(file, usecols=["split", "content"], dtype=str)
            for file in download(CENSUS_FOLDER, MANIFEST)
        ]

        def contents(split: str) -> frozenset[str]:
            return frozenset(
                photo for each in manifests for photo in each.loc[each["split"] == split, "content"]
            )

        return cls(
            client.get_experiment(run.info.experiment_id).name,
            {name: run.data.params[name] for name in SPLITTING if name in run.data.params},
            {int(file.stem.removeprefix("epoch-")): file for file in download(EPOCHS, ".safetensors")},
            contents(TEST),
            contents(TRAIN),
        )

    def classifier_at(self, epoch: int) -> Classifier:
        return Classifier.load(self.epochs[epoch])
