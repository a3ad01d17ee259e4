"""Keeps every test, and every process that it starts, on this machine."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.network import enter_loopback_only_namespace

ISOLATED = enter_loopback_only_namespace()
REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
HUB_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
HOME = Path(tempfile.mkdtemp(prefix="cutcurve-home-"))

# Ray asks cloud metadata addresses which cloud it is on, unless this file exists.
(HOME / "ray_bootstrap_config.yaml").write_text("{}")
for name in list(os.environ):
    if name.startswith(("AWS_", "MLFLOW_", "RAY_", "CUTCURVE_", "XDG_", "DRYAD_")):
        del os.environ[name]
os.environ.update(
    HOME=str(HOME),
    HF_HOME=HUB_CACHE,
    HF_HUB_OFFLINE="1",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9/",
    MLFLOW_DISABLE_TELEMETRY="true",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="test-key",
    AWS_SECRET_ACCESS_KEY="test-secret-value",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
)

pytest_plugins = ["tests.servers"]


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(autouse=True, scope="module")
def modules_own_environment():
    """MLflow copies a tracking address into the environment, also from a module's fixtures."""
    with patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True)
def own_environment():
    """Commands copy the S3 endpoint into further variables, which must not reach another test."""
    with patch.dict(os.environ):
        for name in ("AWS_ENDPOINT_URL_S3", "MLFLOW_S3_ENDPOINT_URL"):
            os.environ.pop(name, None)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real photos are not beside this checkout, in ../shared/data")
    return REAL_DATA


@pytest.fixture(scope="session")
def hub_weights():
    if not list(Path(HUB_CACHE).glob("hub/models--timm--resnet18.a1_in1k/snapshots/*/*")):
        pytest.skip("timm/resnet18.a1_in1k has not been downloaded, and tests stay off the network")


@pytest.fixture(scope="session")
def loopback_only():
    if not ISOLATED:
        pytest.skip("this machine does not allow a loopback-only network namespace")
