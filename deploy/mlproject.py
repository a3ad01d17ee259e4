"""The entry point of `MLproject`: `cutcurve select`, with every option taking a value."""

import sys

import click

from deploy.cli.main import STYLE, run
from deploy.cli.options import settings_options
from deploy.cli.select import start
from deploy.settings import RunSettings
from selector.ray_address import cluster_address


@click.command(context_settings=STYLE)
@click.option("--dataset", required=True)
@settings_options(RunSettings, flags=False)
def project(dataset: str, settings: RunSettings) -> None:
    # A dashboard's address: the cluster is elsewhere, and takes jobs.
    if (address := cluster_address() or "").startswith(("http://", "https://")):
        from deploy.submission.orders import submit_selection

        sys.exit(submit_selection("select", dataset, settings, as_json=False, address=address))
    start(dataset, settings, audit=False, as_json=False)


if __name__ == "__main__":
    run(project)
