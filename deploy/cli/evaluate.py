"""`cutcurve evaluate`: how well a model does on labelled photos."""

import json
from pathlib import Path
from typing import Literal

import click

from deploy.cli.model_options import fusion_option, with_option
from deploy.cli.options import json_option, settings_options
from deploy.cli.output_files import run_file_option
from trainers.data.settings import DataSettings


@click.command()
@click.argument("model")
@click.argument("source", metavar="DATASET")
@click.option(
    "--on",
    type=click.Choice(["auto", "all", "test", "validation"]),
    default="auto",
    show_default=True,
    help="Which photos: those that had no part in making the model (auto), all that it did not train on, or a "
    "split as --seed and --split make it, which default to those of the model's run.",
)
@run_file_option
@with_option
@fusion_option
@click.option("--experiment", help="The MLflow experiment. By default that of the model's run.")
@json_option
@settings_options(DataSettings, without=("image_size",))
def evaluate(
    model: str,
    source: str,
    on: Literal["auto", "all", "test", "validation"],
    run_file: Path | None,
    others: tuple[str, ...],
    fusion: Literal["average", "max"],
    experiment: str | None,
    as_json: bool,
    settings: DataSettings,
) -> None:
    """Score a model on labelled photos, and log the result to MLflow.

    MODEL is a run id, an MLflow model URI or a model's folder. On the model's own DATASET its test photos are
    used, and on a new one all the photos.
    """
    from deploy.evaluation.evaluating import evaluate_models
    from deploy.evaluation.logbook import Logbook
    from deploy.evaluation.scorecard import Scorecard, show
    from deploy.models import open_model
    from deploy.prediction.destinations import writing_to
    from trainers.scoring.run_files import FIRST_ROW

    with writing_to({run_file: FIRST_ROW}):
        models = [open_model(each) for each in (model, *others)]
        logbook = Logbook.open(models, experiment)
        _, settings = models[0].reading(source, settings)
        scorecard = Scorecard(evaluate_models(models, fusion, source, settings, on, run_file))
    if not as_json:
        show(scorecard)
    run_id = logbook.log(scorecard, {"on": on, "fusion": fusion if others else None}, settings, run_file)
    if as_json:
        click.echo(json.dumps({"run_id": run_id} | scorecard.as_dict()))
    else:
        click.echo(
            f"Logged as run {run_id}, with the confusion matrix and each photo's answer: see `cutcurve ui`."
        )
