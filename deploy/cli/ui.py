"""The `ui` command."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from itertools import count

import click

from deploy.addresses import sqlite_file, tracking_uri, without_password
from trainers.errors import UserError

LOOPBACK = "127.0.0.1"


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), help="On loopback. By default the first free from 5000."
)
@click.option("--browser/--no-browser", default=True, help="Open the page in a browser.")
def ui(port: int | None, browser: bool) -> None:
    """Open the newest report in the MLflow UI, on the store that runs are logged to."""
    store = tracking_uri()
    if store.startswith(("http://", "https://")):
        _show(without_password(store), {}, browser)
        return
    if (database := sqlite_file(store)) and not database.exists():
        raise UserError(
            f"There are no runs in {database}. Go to the folder that you ran in, or set MLFLOW_TRACKING_URI."
        )
    port = port or next(number for number in count(5000) if not _listening(number))
    if _listening(port):
        raise UserError(f"Port {port} is in use. Give another with --port.")

    import psutil

    from deploy.tracking.links import first_pages
    from trainers.s3 import share_endpoint

    share_endpoint()
    # One worker and no job runner start in a third of the time and a sixth of the memory.
    environment = os.environ | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": store,
        "PYTHONWARNINGS": "ignore",
    }
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "ui",
        "--host",
        LOOPBACK,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    with subprocess.Popen([*command, "--uvicorn-opts", "--log-level warning"], env=environment) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.returncode is None:
                address = f"http://{LOOPBACK}:{port}"
                _show(address, first_pages(address), browser)
            sys.exit(server.wait())
        except KeyboardInterrupt:
            pass
        finally:
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.terminate()


def _show(address: str, pages: dict[str, str], browser: bool) -> None:
    click.echo(f"The MLflow UI is at {address}", err=True)
    for what, page in pages.items():
        click.echo(f"  {what}: {page}", err=True)
    if browser:
        webbrowser.open(next(iter(pages.values()), address))


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
