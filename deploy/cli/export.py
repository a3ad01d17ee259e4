"""The `export` command."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from deploy.cli.options import json_option, option_name, settings_options
from deploy.cli.output_files import OutputFile
from trainers.data.settings import DataSettings
from trainers.errors import UserError


@click.command()
@click.argument("model")
@click.argument("file", metavar="FILE.onnx", type=OutputFile())
@click.option("--int8", is_flag=True, help="Quantise to 8 bits, and measure the change in accuracy.")
@click.option(
    "--dataset", metavar="DATASET", help="The photos for --int8 (default: those of the model's run)."
)
@settings_options(DataSettings, without=("image_size",))
@json_option
def export(
    model: str, file: Path, int8: bool, dataset: str | None, settings: DataSettings, as_json: bool
) -> None:
    """Write a model as one ONNX file, checked against torch.

    MODEL is a run id, an MLflow model URI such as models:/NAME@champion, or a model's folder.
    """
    if file.suffix.lower() != ".onnx":
        raise UserError(f"{file} does not end in .onnx. Give the model first, and then the file to write.")
    if not int8 and (idle := ["dataset"] * bool(dataset) + sorted(settings.model_fields_set)):
        raise UserError(f"{option_name(idle[0])} is only for --int8. Add that, or leave it out.")
    from deploy.prediction.destinations import writing_to

    with redirect_stdout(sys.stderr), writing_to({file: re.compile("")}):  # Any .onnx file may be replaced.
        from deploy.export.exporting import dataset_for_int8, export_model
        from deploy.models import open_model

        stored = open_model(model)
        written = export_model(stored, file, dataset_for_int8(stored, dataset, settings) if int8 else None)
    click.echo(written.model_dump_json(indent=2) if as_json else written.as_text())
