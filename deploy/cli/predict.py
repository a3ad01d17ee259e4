"""`cutcurve predict`: the class of each photo, or of each observation."""

from pathlib import Path
from typing import Literal

import click

from deploy.cli.model_options import data_options, fusion_option, with_option
from deploy.cli.options import json_option
from deploy.cli.output_files import OutputFile, run_file_option
from trainers.data.settings import DataSettings


@click.command()
@click.argument("model")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--top-k",
    type=click.IntRange(1),
    metavar="N",
    default=3,
    show_default=True,
    help="How many classes to give.",
)
@click.option(
    "--csv",
    type=OutputFile(allow_dash=True),
    help="Write the predictions to this CSV file, or with - to standard output.",
)
@json_option
@click.option(
    "--observations",
    metavar="TABLE|xml|folders",
    help="Average the photos of each observation, as told by a table with `file` and `observation` columns, by "
    "PlantCLEF's XML files, or by the folder that each photo is in.",
)
@run_file_option
@with_option
@fusion_option
@data_options("sheet", "file_column", "observation_column", "max_unpacked_gb")
def predict(
    model: str,
    paths: tuple[str, ...],
    top_k: int,
    csv: Path | None,
    as_json: bool,
    observations: str | None,
    run_file: Path | None,
    others: tuple[str, ...],
    fusion: Literal["average", "max"],
    settings: DataSettings,
) -> None:
    """Name the plant in each photo.

    MODEL is a run id, an MLflow model URI or a model's folder. PATH is a photo, a folder, an archive or an
    s3:// address. With RAY_ADDRESS set, the cluster does the work.
    """
    from deploy.prediction.request import Request

    Request(
        [model, *others], fusion, list(paths), observations, top_k, csv, as_json, run_file, settings
    ).answer()
