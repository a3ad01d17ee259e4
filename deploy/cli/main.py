"""The `cutcurve` command."""

import atexit
import gc
import signal
import sys
from typing import NoReturn

import click

from deploy.cli.cache import cache
from deploy.cli.challenge import challenge
from deploy.cli.check import check
from deploy.cli.diagnose import diagnose
from deploy.cli.evaluate import evaluate
from deploy.cli.export import export
from deploy.cli.predict import predict
from deploy.cli.score import score
from deploy.cli.select import audit, resume, select, train
from deploy.cli.submit import submit
from deploy.cli.team_server import team_server
from deploy.cli.ui import ui
from trainers.errors import UserError

INTERRUPTED = 130
# `mlflow run` passes an undeclared -P a_b=v as --a_b v.
STYLE = {"help_option_names": ["-h", "--help"], "token_normalize_func": lambda name: name.replace("_", "-")}


TRAINING = [select, train, audit, challenge, resume, submit]
USING = [diagnose, predict, evaluate, score, export]


@click.group(commands=[*TRAINING, *USING, check, cache, ui, team_server], context_settings=STYLE)
@click.version_option(package_name="cutcurve")
def cutcurve() -> None:
    """Find the CNN depth that your plant photos need. Try: cutcurve select demo --image-size 64 --epochs 8"""


def _interrupt(*_: object) -> NoReturn:
    # `mlflow run` follows Ctrl-C with SIGTERM, which must not cut short the closing of our runs.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def run(command: click.Command) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    # Torch, Ray and MLflow load a million objects that never die. Searching them for garbage takes seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(command.main(standalone_mode=False))
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.MissingParameter) and "--pretrained" in sys.argv:
            click.echo(
                "Put --pretrained after the dataset: before it, it takes the dataset for its value.", err=True
            )
        sys.exit(error.exit_code)
    except UserError as error:
        click.echo(" ".join(["Error:", str(error), *getattr(error, "__notes__", ())]), err=True)
        sys.exit(error.exit_status)
    except click.Abort as abort:
        click.echo(" ".join(["Interrupted.", *getattr(abort.__cause__, "__notes__", ())]), err=True)
        sys.exit(INTERRUPTED)


def main() -> NoReturn:
    run(cutcurve)
