"""A diagnosis from start to end, as an MLflow run of its own."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click
from mlflow.utils.mlflow_tags import MLFLOW_RUN_NOTE

from deploy.addresses import without_password
from deploy.diagnosis.origin import Origin
from deploy.diagnosis.output import NUMBERS, check_output, copy_to_output
from deploy.diagnosis.page import diagnosis_page
from deploy.diagnosis.settings import DiagnoseSettings
from deploy.diagnosis.subjects import Case, make_subject
from deploy.diagnosis.summary import ModelSummary, Summary
from deploy.models import StoredModel, open_model
from deploy.tracking.links import DIAGNOSIS
from deploy.tracking.parents import never_left_running, open_parent
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import connect, failing_as, find_experiment
from selector.diagnosis.examination import Diagnosis, examine
from trainers.data.dataset import prepare_dataset
from trainers.devices import best_device
from trainers.terminal import say
from trainers.wording import counted


def run_diagnosis(
    references: Sequence[str], source: str, settings: DiagnoseSettings, output: Path | None
) -> Summary:
    models, client = [open_model(reference) for reference in references], connect()
    with (
        failing_as("The diagnosis could not be finished"),
        tempfile.TemporaryDirectory(prefix="cutcurve-epochs-") as scratch,
    ):
        origins = [Origin.fetch(client, model.run_id, Path(scratch)) for model in models]
        settings = models[0].reading(source, settings)[1]
        cases = [
            Case(name, model, origin, prepare_dataset(source, settings, model.classifier.card.framing))
            for name, model, origin in zip(_names(models), models, origins, strict=True)
        ]
        census = cases[0].dataset.census
        if output:
            check_output(output, census.source)
        experiment = find_experiment(client, settings.experiment or origins[0].experiment, None)
        run = open_parent(client, experiment.experiment_id, f"diagnose {census.name}")
        with never_left_running(run):
            return _carry_out(run, cases, settings, output)


def _names(models: Sequence[StoredModel]) -> list[str]:
    names = []
    for number, model in enumerate(models, 1):
        card, photos = model.classifier.card, counted(len(model.trained_on), "photo")
        name = f"{card.family} depth {card.depth}"
        names.append(f"{number}. {name}, {photos}" if len(models) > 1 else name)
    return names


def _carry_out(
    run: TrackedRun, cases: Sequence[Case], settings: DiagnoseSettings, output: Path | None
) -> Summary:
    census, models = cases[0].dataset.census, []
    diagnoses: list[Diagnosis] = []
    for case in cases:
        subject, notes = make_subject(case, cases)
        say(f"Examining {subject.name} on {counted(len(subject.validation), 'validation image')}")
        diagnoses.append(examine(subject, settings.class_images, settings.seed, best_device()))
        models.append(ModelSummary.of(diagnoses[-1].findings, without_password(case.model.uri), notes))
    place = click.format_filename(
        output.absolute() if output else run.client.get_run(run.id).info.artifact_uri
    )
    page = without_password(f"{place}/{DIAGNOSIS}")
    summary = Summary(run_id=run.id, page=page, synthetic=census.synthetic, models=models)
    with run.artifacts() as folder:
        diagnosis_page(census.name, models, diagnoses).save(folder / DIAGNOSIS)
        (folder / NUMBERS).write_text(summary.model_dump_json(indent=2), encoding="utf-8")
        if output:
            copy_to_output(folder, output)
    run.dataset(census)
    run.parameters(settings.model_dump(exclude={"image_size"}))
    _log_findings(run, models)
    return summary


def _log_findings(run: TrackedRun, models: Sequence[ModelSummary]) -> None:
    now, words = time.time(), []
    for number, model in enumerate(models, 1):
        prefix, fit, background = f"model_{number}_" * (len(models) > 1), model.fit, model.background[-1]
        metrics = {
            "training_accuracy": fit.training_accuracy if fit else None,
            "validation_accuracy": model.validation_accuracy,
            "green_only_accuracy": background.green_only,
            "without_plant_accuracy": background.without_plant,
            "curve_start": model.curve.start,
            "curve_climb": model.curve.climb,
            "elbow": model.curve.elbow,
        }
        run.metrics({prefix + name: value for name, value in metrics.items()}, now)
        run.series(f"{prefix}cut_curve", model.curve.cut, now)
        run.tags(
            {f"{prefix}diagnosed": model.model_uri, f"{prefix}fit": fit.verdict if fit else "not judged"}
        )
        words += [f"**{model.name}**", *model.verdict]
    run.tags({MLFLOW_RUN_NOTE: "\n\n".join(words)[:5000]})
