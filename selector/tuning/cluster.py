"""The connection to Ray: the cluster at RAY_ADDRESS, or else a private one on this machine."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray

import selector
import trainers
from selector.tuning.private import start_private_ray
from trainers.errors import UserError

QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS", "")
    return None if address in ("", "local") else address


def worker_environment() -> dict[str, str]:
    """What a worker needs of this process's environment."""
    if cluster_address():
        return {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    return {"HOME": str(Path.home())}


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
            ray.shutdown()


def _join(address: str) -> None:
    # A submitted job has brought its code along already.
    submitted = "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ
    try:
        ray.init(address, runtime_env=None if submitted else {"py_modules": [selector, trainers]}, **QUIET)
    except ConnectionError as error:
        raise UserError(f"No Ray cluster answers at RAY_ADDRESS={address}: {error}") from error
