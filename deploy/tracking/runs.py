"""One MLflow run. Every write can be repeated without effect, which is how outages and resuming are met."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from deploy.cli.options import as_text
from trainers.data.census import Census


@dataclass(frozen=True)
class TrackedRun:
    client: MlflowClient
    id: str

    def parameters(self, values: Mapping[str, Any]) -> None:
        """Those that the run has stay: `mlflow run` logs its own, shell-quoted, and MLflow refuses a change."""
        present = self.client.get_run(self.id).data.params
        new = [
            Param(key, as_text(value))
            for key, value in values.items()
            if key not in present and value not in (None, ())
        ]
        self.client.log_batch(self.id, params=new)

    def tags(self, values: Mapping[str, str]) -> None:
        self.client.log_batch(self.id, tags=[RunTag(key, value) for key, value in values.items()])

    def metrics(self, values: Mapping[str, float | None], at: float, step: int = 0) -> None:
        """`at` is when they were measured. MLflow drops a point that it already has, time included."""
        points = [
            Metric(key, value, int(at * 1000), step) for key, value in values.items() if value is not None
        ]
        self.client.log_batch(self.id, metrics=points)

    def series(self, key: str, values: Iterable[float], at: float) -> None:
        # A millisecond a step, so that the curve keeps its shape where the UI plots it against time.
        points = [
            Metric(key, float(value), int(at * 1000) + step, step) for step, value in enumerate(values, 1)
        ]
        if points:
            self.client.log_batch(self.id, metrics=points)

    def dataset(self, census: Census) -> None:
        kind = "s3" if census.source.startswith("s3://") else "local"
        profile = json.dumps({"classes": len(census.classes), **census.splits})
        dataset = Dataset(
            census.name, census.digest, kind, json.dumps({"uri": census.source}), profile=profile
        )
        self.client.log_inputs(
            self.id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]
        )
        self.parameters({"dataset": census.name, "dataset_digest": census.digest})

    @contextmanager
    def artifacts(self) -> Iterator[Path]:
        """A folder whose files are logged when the block ends."""
        with tempfile.TemporaryDirectory(prefix="cutcurve-artifacts-") as folder:
            yield Path(folder)
            self.client.log_artifacts(self.id, folder)
