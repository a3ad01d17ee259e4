"""The options that `predict`, `evaluate` and `score` share."""

from collections.abc import Callable

import click

from deploy.cli.options import Command, settings_options
from trainers.data.settings import DataSettings

with_option = click.option(
    "--with", "others", metavar="MODEL", multiple=True, help="Another model for an ensemble. Can be repeated."
)
fusion_option = click.option(
    "--fusion",
    type=click.Choice(["average", "max"]),
    default="average",
    show_default=True,
    help="How an ensemble's probabilities are joined, image by image.",
)


def data_options(*names: str) -> Callable[[Command], Command]:
    return settings_options(DataSettings, without=DataSettings.model_fields.keys() - set(names))
