"""The entry point of `MLproject`: `cutcurve select`, with every option taking a value."""

import click

from deploy.cli.main import STYLE, run
from deploy.cli.options import settings_options
from deploy.cli.select import start
from deploy.settings import RunSettings


@click.command(context_settings=STYLE)
@click.option("--dataset", required=True)
@settings_options(RunSettings, flags=False)
def project(dataset: str, settings: RunSettings) -> None:
    start(dataset, settings, audit=False, as_json=False)


if __name__ == "__main__":
    run(project)
