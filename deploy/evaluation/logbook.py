"""An evaluation as an MLflow run, with a page to read and its tables."""

import json
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import pandas as pd
from mlflow import MlflowClient, MlflowException
from mlflow.utils.mlflow_tags import MLFLOW_RUN_NOTE

from deploy.evaluation.scorecard import FORMATS, Scorecard
from deploy.models import StoredModel
from deploy.report.page import Note, Page, Plot, Section, Table
from deploy.tracking.parents import never_left_running, open_parent
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import connect, failing_as, find_experiment
from selector.figures.confusion import confusion_matrix
from trainers.data.prepared import hash_rows
from trainers.data.settings import DataSettings
from trainers.spreadsheets import write_csv


@dataclass(frozen=True)
class Logbook:
    client: MlflowClient
    experiment: str
    models: Sequence[StoredModel]

    @classmethod
    def open(cls, models: Sequence[StoredModel], experiment: str | None) -> Self:
        """Before the work, so that a wrong address costs none."""
        client = connect()
        if not experiment and models[0].run_id:
            with suppress(MlflowException):  # The model may come from another store.
                own = client.get_experiment(client.get_run(models[0].run_id).info.experiment_id)
                experiment = own.name if own.lifecycle_stage == "active" else None
        return cls(client, find_experiment(client, experiment, None).experiment_id, models)

    def log(
        self,
        scorecard: Scorecard,
        options: Mapping[str, str | None],
        settings: DataSettings,
        run_file: Path | None,
    ) -> str:
        evaluation = scorecard.evaluation
        scored = evaluation.photos[["content", "label"]].sort_values(["content", "label"])
        parameters = {
            "dataset": evaluation.dataset,
            "source": evaluation.source,
            "photos_digest": hash_rows(scored),
        }
        parameters |= {"model_uri": ",".join(model.uri for model in self.models)}
        with failing_as():
            run = open_parent(self.client, self.experiment, f"evaluate {evaluation.dataset}")
            with never_left_running(run):
                run.parameters(parameters | dict(options) | settings.model_dump(exclude_defaults=True))
                run.metrics(scorecard.metrics | _rank_metrics(scorecard), time.time())
                runs = ",".join(model.run_id or "" for model in self.models)
                run.tags({"evaluated_run": runs, MLFLOW_RUN_NOTE: "\n\n".join(scorecard.verdict)})
                self._log_files(run, scorecard, run_file)
        return run.id

    def _log_files(self, run: TrackedRun, scorecard: Scorecard, run_file: Path | None) -> None:
        evaluation = scorecard.evaluation
        photos = evaluation.photos[
            ["path", "observation", "organ", "label", "predicted", "probability", "rank"]
        ]
        photos = photos.assign(
            predicted=pd.Index(evaluation.card.classes)[photos["predicted"]],
            unsure=evaluation.card.is_unsure(photos["probability"]),
        )
        skipped = pd.DataFrame([file.model_dump() for file in evaluation.skipped])
        with run.artifacts() as folder:
            (folder / "evaluation.json").write_text(json.dumps(scorecard.as_dict(), indent=2))
            write_csv(photos.round(6), folder / "predictions.csv")
            write_csv(
                pd.concat([evaluation.left_out[["path", "label", "reason"]], skipped]),
                folder / "left_out.csv",
            )
            _page(scorecard, " with ".join(model.uri for model in self.models)).save(
                folder / "evaluation.html"
            )
            if run_file:
                shutil.copyfile(run_file, folder / "run_file.csv")


def _rank_metrics(scorecard: Scorecard) -> dict[str, float]:
    evaluation, metrics = scorecard.evaluation, dict[str, float]()
    for unit, ranked in (("image", evaluation.by_image), ("observation", evaluation.by_observation)):
        # MLflow takes few kinds of character in a metric's name.
        organs = {"_" + re.sub(r"\W", "_", organ)[:100]: each for organ, each in ranked.by_organ.items()}
        for organ, scores in ({"": ranked.overall} | organs).items():
            metrics |= {f"{unit}_{name}{organ}": value for name, value in asdict(scores).items()}
    return metrics


def _page(scorecard: Scorecard, models: str) -> Page:
    dataset, classes = scorecard.evaluation.dataset, scorecard.classes

    def table(rows: pd.DataFrame, name: str, bar: str) -> Table:
        return Table(rows, {column: FORMATS[column] for column in rows if column in FORMATS}, name, [bar])

    confusion = confusion_matrix(scorecard.confusion, classes["class"].tolist(), f"Confusion on {dataset}")
    ranks = "MRR is the mean of 1 / the true class's rank. An observation's photos are averaged."
    return Page(
        f"Evaluation on {dataset}",
        models,
        [
            Section("Result", [*scorecard.verdict, *map(Note, scorecard.notes)]),
            Section("Ranks", [table(scorecard.ranks, "ranks", "top-1"), Note(ranks)]),
            Section("Classes", [table(classes, "classes", "f1")]),
            Section("Confusion", [Plot("confusion_matrix", confusion, "A row for each true class.")]),
        ],
    )
