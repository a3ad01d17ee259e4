"""The `challenge` command."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from deploy.cli.options import json_option, settings_options
from deploy.cli.select import OF_SELECTING, depth_option, one_depth
from deploy.settings import RunSettings


def of_hgo(given: dict[str, Any]) -> dict[str, Any]:
    return one_depth(given | {"model": "hgo"})


@click.command()
@click.argument("trusted")
@click.argument("noisy_data", metavar="[NOISY]", required=False)
@depth_option
@settings_options(RunSettings, without=(*OF_SELECTING, "model", "noisy_data", "train_on"), adjust=of_hgo)
@json_option
def challenge(trusted: str, settings: RunSettings, as_json: bool) -> None:
    """Compare five ways of using a trusted and a noisy set, as in the HGO-CNN paper.

    Run 1 is HGO-CNN on TRUSTED, and run 2 VGG-16 on NOISY. Runs 3 and 4 fuse those two, by average and by max. Run 5
    is HGO-CNN on both, with the noisy photos weighted down. NOISY may be left out if TRUSTED is a label table with
    a `trusted` column. Given again, the command goes on where it was interrupted.
    """
    with redirect_stdout(sys.stderr):
        from deploy.challenge.runs import hold_challenge
        from deploy.challenge.standings import show_standings

        standings = hold_challenge(trusted, settings)
    show_standings(standings, as_json)
