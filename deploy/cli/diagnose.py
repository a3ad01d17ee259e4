"""`cutcurve diagnose`: the paper's diagnosis of trained models."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from deploy.cli.options import TypedPath, json_option, settings_options
from deploy.diagnosis.settings import DiagnoseSettings


@click.command()
@click.argument("model")
@click.argument("others", metavar="[MODEL]...", nargs=-1)
@click.argument("dataset")
@click.option(
    "--output",
    type=TypedPath(file_okay=False),
    help="Also write the page, the figures and their numbers to this folder.",
)
@settings_options(DiagnoseSettings, without=("image_size",))
@json_option
def diagnose(
    model: str,
    others: tuple[str, ...],
    dataset: str,
    output: Path | None,
    settings: DiagnoseSettings,
    as_json: bool,
) -> None:
    """Tell if models are underfit or overfit, and if they lean on the background.

    Draws their maps, SSIM matrices, and cut curves by class and by epoch, as a page in a new MLflow run.
    MODEL is a run id or an MLflow model URI. Unless given, the data options are those of the first MODEL's run.
    """
    with redirect_stdout(sys.stderr):
        from deploy.diagnosis.run import run_diagnosis
        from deploy.diagnosis.summary import show

        summary = run_diagnosis([model, *others], dataset, settings, output)
    show(summary, as_json)
