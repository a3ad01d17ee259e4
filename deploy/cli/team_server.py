"""The `team-server` command."""

import os
import socket
import sys

import click

from deploy.addresses import default_store, without_password
from trainers.errors import UserError


@click.command()
@click.argument("artifacts")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. There is no log-in, so give one that only your team and cluster can reach.",
)
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
@click.option(
    "--database",
    envvar="MLFLOW_BACKEND_STORE_URI",
    default=default_store,
    help="Where runs are recorded (default: $MLFLOW_BACKEND_STORE_URI, or mlflow.db in this folder).",
)
@click.option("--workers", type=click.IntRange(1), default=2, show_default=True, help="Server processes.")
def team_server(artifacts: str, host: str, port: int, database: str, workers: int) -> None:
    """Run an MLflow server for a team, with models and checkpoints under ARTIFACTS, an s3:// prefix."""
    from trainers.s3 import check_access, share_endpoint

    if not artifacts.startswith("s3://"):
        raise UserError(f"{artifacts} is not in S3. Give s3://BUCKET/PREFIX.")
    share_endpoint()
    check_access(artifacts, write=False)
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --host or --port."
        ) from None
    click.echo(f"Runs are recorded in {without_password(database)}; back that up.", err=True)
    click.echo(f"To use this server: export MLFLOW_TRACKING_URI=http://{host}:{port}", err=True)
    # Not on the command line, since the database's address may hold a password.
    os.environ["MLFLOW_BACKEND_STORE_URI"] = database
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = [
        f"--host={host}",
        f"--port={port}",
        f"--workers={workers}",
        "--uvicorn-opts=--log-level warning",
    ]
    # Clients write straight to S3, with their own keys, and cutcurve finds its storage from the experiment.
    options += [f"--default-artifact-root={artifacts}", "--no-serve-artifacts"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])
