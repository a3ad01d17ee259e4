"""One job on a cluster: sent, followed, and its exit status taken."""

import asyncio
import logging
import os
import shlex
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from aiohttp import ClientError
from ray.exceptions import AuthenticationError
from ray.job_submission import JobDetails, JobStatus, JobSubmissionClient

from deploy.cli.main import INTERRUPTED
from deploy.submission import driver
from deploy.submission.envelope import seal
from selector.tuning.cluster import CODE, TOKEN_CURE, require_answer
from trainers.errors import RunFailed, UserError
from trainers.terminal import say

ADDRESS_CURE = (
    "Give the dashboard's address with --address; `ray dashboard ray_cluster.yaml` opens a tunnel to it."
)
# `ray job stop` then acts as Ctrl-C does, and leaves no MLflow run marked as running.
GENTLE_STOP = {"RAY_JOB_STOP_SIGNAL": "SIGINT", "RAY_JOB_STOP_WAIT_TIME_S": "30"}


class Cluster:
    def __init__(self, address: str) -> None:
        if address != "auto":
            require_answer(address, ADDRESS_CURE)
        logging.disable(logging.INFO)
        # Ray's client prefers the environment to its own argument.
        os.environ["RAY_API_SERVER_ADDRESS"] = address
        try:
            self._client = JobSubmissionClient()
        except AuthenticationError:
            raise UserError(f"The Ray cluster at {address} refuses this machine. {TOKEN_CURE}") from None
        except (OSError, RuntimeError, ValueError):
            raise UserError(f"{address} is not Ray's Jobs API. {ADDRESS_CURE}") from None

    def run(self, arguments: Sequence[str], variables: Mapping[str, str]) -> int:
        """The exit status of `cutcurve` with these arguments, on the head node."""
        job = self._submit(arguments, variables)
        say(f"Submitted job {job}")
        which = f"--address {shlex.quote(self._client.get_address())} {job}"
        goes_on = (
            f"The job goes on.\nFollow it: ray job logs --follow {which}\nStop it:   ray job stop {which}"
        )
        try:
            asyncio.run(self._relay_log(job))
            details = self._client.get_job_info(job)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(goes_on)
            raise
        except (OSError, RuntimeError, ClientError):
            details = None
        if not details or not details.status.is_terminal():
            raise RunFailed(f"The connection to the cluster was lost. {goes_on}")
        return exit_status(details)

    def _submit(self, arguments: Sequence[str], variables: Mapping[str, str]) -> str:
        with tempfile.TemporaryDirectory(prefix="cutcurve-job-") as folder:
            return self._client.submit_job(
                entrypoint=shlex.join(["python", "-m", driver.__name__, *arguments]),
                runtime_env={
                    "py_modules": list(CODE),
                    "excludes": ["__pycache__"],
                    "working_dir": folder,
                    "env_vars": seal(variables, Path(folder)) | GENTLE_STOP,
                },
            )

    async def _relay_log(self, job: str) -> None:
        stream, unfinished = sys.stderr, ""
        async for chunk in self._client.tail_job_logs(job):
            *lines, unfinished = (unfinished + chunk).split("\n")
            for line in lines:
                if line in (driver.RESULT_BEGINS, driver.RESULT_ENDS):
                    stream = sys.stdout if line == driver.RESULT_BEGINS else sys.stderr
                else:
                    print(line, file=stream, flush=True)
        sys.stderr.write(unfinished)


def exit_status(job: JobDetails) -> int:
    if job.status == JobStatus.STOPPED:
        say(f"Job {job.submission_id} was stopped.")
        return INTERRUPTED
    if job.driver_exit_code is None:
        raise RunFailed(f"The cluster could not run job {job.submission_id}. {job.message}")
    # As a shell reports a death by a signal.
    return job.driver_exit_code if job.driver_exit_code >= 0 else 128 - job.driver_exit_code
