"""Real servers on loopback, as fixtures."""

import os
import shutil
import signal
import subprocess
import time
import urllib.request
import uuid
from contextlib import contextmanager, suppress

import pytest

from tests.network import free_port


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=2):
        return True
    return False


@contextmanager
def running(command, **options):
    """A process in a group of its own, killed with all its children at the end."""
    process = subprocess.Popen([str(word) for word in command], start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def s3_server(folder):
    address = f"127.0.0.1:{free_port()}"
    environment = os.environ | {
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_ROOT_USER": os.environ["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": os.environ["AWS_SECRET_ACCESS_KEY"],
    }
    command = ["minio", "server", folder, "--address", address, "--quiet"]
    with running(command, env=environment):
        wait_until(lambda: answers(f"http://{address}/minio/health/cluster"), "MinIO")
        yield f"http://{address}"


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    if not shutil.which("minio"):
        pytest.skip("needs a real S3 server: put `minio` (conda-forge's minio-server) on PATH")
    with s3_server(tmp_path_factory.mktemp("minio")) as address:
        yield address


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The name of a new, empty bucket, with the environment pointing at its server."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    name = f"test-{uuid.uuid4().hex[:12]}"
    boto3.Session().client("s3").create_bucket(Bucket=name)
    return name
