"""The `submit` commands: select, audit and resume, on a Ray cluster."""

import sys

import click

from deploy.cli.options import json_option, settings_options
from deploy.settings import RunSettings

address_option = click.option(
    "--address",
    envvar=["RAY_API_SERVER_ADDRESS", "RAY_ADDRESS"],
    default="http://127.0.0.1:8265",
    help="The cluster's dashboard (default: $RAY_ADDRESS, or the tunnel that `ray dashboard` opens).",
)


class SelectByDefault(click.Group):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        if arguments and arguments[0] not in (*self.commands, *context.help_option_names):
            arguments = ["select", *arguments]
        return super().parse_args(context, arguments)


@click.group(cls=SelectByDefault)
def submit() -> None:
    """Run select, audit or resume on a Ray cluster, and follow its log.

    `cutcurve submit DATASET` is short for `cutcurve submit select DATASET`. The code is shipped, and a dataset on
    this machine is uploaded to S3, once. MLFLOW_TRACKING_URI must name a server.
    """


@submit.command()
@click.argument("dataset")
@address_option
@settings_options(RunSettings)
@json_option
def select(dataset: str, address: str, settings: RunSettings, as_json: bool) -> None:
    """Probe each depth, train the winners, and log it all to MLflow."""
    from deploy.submission.orders import submit_selection

    sys.exit(submit_selection("select", dataset, settings, as_json, address))


@submit.command()
@click.argument("dataset")
@address_option
@settings_options(RunSettings)
@json_option
def audit(dataset: str, address: str, settings: RunSettings, as_json: bool) -> None:
    """Select, then train the losers too, to see what the choice cost."""
    from deploy.submission.orders import submit_selection

    sys.exit(submit_selection("audit", dataset, settings, as_json, address))


@submit.command()
@click.argument("run_id")
@address_option
@json_option
def resume(run_id: str, address: str, as_json: bool) -> None:
    """Go on with a run that was interrupted, from its last epochs."""
    from deploy.submission.orders import submit_resumption

    sys.exit(submit_resumption(run_id, as_json, address))
