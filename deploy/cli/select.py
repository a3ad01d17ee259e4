"""The commands that train: select, train, audit and resume."""

import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import click

from deploy.cli.options import json_option, settings_options
from deploy.settings import RunSettings
from deploy.stopwatch import Stopwatch
from trainers.errors import UserError
from trainers.models.families import FAMILIES, find_model

OF_SELECTING = ("depths", "winners", "strict", "probe", "max_parameters", "max_latency_ms")


@click.command()
@click.argument("dataset")
@settings_options(RunSettings)
@json_option
def select(dataset: str, settings: RunSettings, as_json: bool) -> None:
    """Probe each depth, train the winners, and log it all to MLflow.

    DATASET is a known name (weedling, plantvillage, seedlings, demo), a folder, an archive, a label table or
    an s3:// address.
    """
    start(dataset, settings, audit=False, as_json=as_json)


def one_depth(given: dict[str, Any]) -> dict[str, Any]:
    if not str(given.get("depths", 1)).strip().isdecimal():
        raise UserError(
            f"--depth {given['depths']}: give one number. `cutcurve select` chooses among several."
        )
    with suppress(ValueError):  # The settings' own check says so.
        family, depth = find_model(given.get("model", RunSettings.model_fields["model"].default))
        given = {"depths": [depth or FAMILIES[family].full_depth]} | given
    return given


depth_option = click.option(
    "--depth", "--depths", "depths", metavar="N", help="Where to cut, in blocks. By default nowhere."
)


@click.command()
@click.argument("dataset")
@depth_option
@settings_options(RunSettings, without=OF_SELECTING, adjust=one_depth)
@json_option
def train(dataset: str, settings: RunSettings, as_json: bool) -> None:
    """Train one depth, with no search."""
    start(dataset, settings, audit=False, as_json=as_json)


@click.command()
@click.argument("dataset")
@settings_options(RunSettings)
@json_option
def audit(dataset: str, settings: RunSettings, as_json: bool) -> None:
    """Select, then train the losers too, to see what the choice cost."""
    start(dataset, settings, audit=True, as_json=as_json)


@click.command()
@click.argument("run_id")
@json_option
def resume(run_id: str, as_json: bool) -> None:
    """Go on with a run that was interrupted, from its last epochs."""
    stopwatch = Stopwatch()
    with redirect_stdout(sys.stderr):
        from deploy.runs import resume_run
        from deploy.summary import show

        summary = resume_run(run_id, stopwatch)
    show(summary, as_json)


def start(source: str, settings: RunSettings, audit: bool, as_json: bool) -> None:
    stopwatch = Stopwatch()
    with redirect_stdout(sys.stderr):
        # The data comes first, so that a mistake in it is reported before torch, Ray and MLflow have loaded.
        from trainers.data.dataset import prepare_dataset

        dataset = prepare_dataset(source, settings)
        stopwatch.end("data")

        from deploy.runs import start_run
        from deploy.summary import show

        summary = start_run(dataset, settings, audit, stopwatch)
    show(summary, as_json)
