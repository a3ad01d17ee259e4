"""What the run that trained a model still knows of it: its experiment and its earlier epochs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mlflow import MlflowClient, MlflowException

from deploy.tracking.conclusion import EPOCHS
from trainers.classifier import Classifier


@dataclass(frozen=True)
class Origin:
    """Empty for a model whose run is not in this store."""

    experiment: str | None = None
    epochs: dict[int, Path] = field(default_factory=dict)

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
        names = [file.path for file in client.list_artifacts(run.info.run_id, EPOCHS)]
        files = [Path(client.download_artifacts(run.info.run_id, name, str(folder))) for name in names]
        epochs = {int(file.stem.removeprefix("epoch-")): file for file in files}
        return cls(client.get_experiment(run.info.experiment_id).name, epochs)

    def classifier_at(self, epoch: int) -> Classifier:
        return Classifier.load(self.epochs[epoch])
