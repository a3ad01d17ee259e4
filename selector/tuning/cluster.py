"""The connection to Ray: the cluster at RAY_ADDRESS, or else a private one on this machine."""

import gc
import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import AuthenticationError

from selector.ray_address import cluster_address
from selector.tuning.private import start_private_ray
from trainers.errors import UserError

QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
CODE = [str(Path(__file__).parents[2] / package) for package in ("deploy", "selector", "trainers")]
"""All that is shipped to a cluster, from a checkout or an installed wheel alike."""
S3_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
)
"""Those that mean the same on another machine. A profile or a token file does not."""
TOKEN_CURE = "Put the cluster's token in ~/.ray/auth_token or in RAY_AUTH_TOKEN."
CONNECT_SECONDS = 3
DASHBOARD_PORT = 8265


def is_submitted() -> bool:
    """Whether this process is a job of Ray's Jobs API, whose working folder Ray deletes."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def worker_environment() -> dict[str, str]:
    """What a worker needs of this process's environment."""
    if cluster_address():
        return {name: os.environ[name] for name in S3_VARIABLES if name in os.environ}
    return {"HOME": str(Path.home())}


def nodes_lost() -> int:
    return sum(not node["Alive"] for node in ray.nodes())


def require_answer(address: str, cure: str) -> None:
    """Ray would go on trying a wrong address for minutes."""
    if "://" not in address and address.endswith(f":{DASHBOARD_PORT}"):
        raise UserError(
            f"{address} is a dashboard's address. Give it to `cutcurve submit` as http://{address}."
        )
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        port = parts.port or (443 if parts.scheme == "https" else 80)
        socket.create_connection((parts.hostname, port), CONNECT_SECONDS).close()
    except (OSError, ValueError):
        raise UserError(f"No Ray cluster answers at {address}. {cure}") from None


@contextmanager
def ray_session() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="cutcurve-ray-") as home:
        try:
            if address := cluster_address():
                _join(address)
            else:
                start_private_ray(Path(home), **QUIET)
            yield
        finally:
            # Tune leaves handles in cycles. One that is freed while Ray shuts down would end the process.
            gc.collect()
            ray.shutdown()


def _join(address: str) -> None:
    # Our scheduler writes to MLflow and the terminal, so it cannot be sent away, as Ray Client would send it.
    if "://" in address or not ray._private.services.find_node_ids():
        raise UserError(
            f"RAY_ADDRESS={address} cannot be joined from here: that takes the head's host:port, on one of the "
            "cluster's nodes. From elsewhere use `cutcurve submit`; to train on this machine, unset RAY_ADDRESS."
        )
    if address != "auto":
        require_answer(address, "Set RAY_ADDRESS to the head's host:port, or to auto.")
    if is_submitted():
        # Another node on the same machine would unpack the job's folder afresh, from under this process.
        os.chdir(Path.home())
    try:
        # A submitted job has brought its code along already.
        ray.init(address, runtime_env=None if is_submitted() else {"py_modules": CODE}, **QUIET)
    except AuthenticationError:
        raise UserError(f"The Ray cluster at {address} refuses this machine. {TOKEN_CURE}") from None
    except ConnectionError as error:
        raise UserError(f"Cannot join the Ray cluster at RAY_ADDRESS={address}: {error}") from None
