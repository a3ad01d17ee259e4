import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import boto3
import pytest
from mlflow import MlflowClient

from tests.cluster import BIN, Cluster, least_rights, ray_cluster, team_server, wait_for_server
from tests.commands import paint_photos


@dataclass
class Team:
    cluster: Cluster
    tracking: MlflowClient
    storage: str
    laptop: Path
    """The submitter's folder, which no node can see."""
    server: Path
    spare_key: dict


@pytest.fixture(scope="module")
def team(loopback_only, s3_endpoint, tmp_path_factory):
    """A cluster, a team server and a bucket, with this process's environment pointing at them."""
    laptop, server = tmp_path_factory.mktemp("laptop"), tmp_path_factory.mktemp("server")
    paint_photos(laptop / "my photos; $HOME")
    bucket = f"team-{uuid.uuid4().hex[:12]}"
    storage = f"s3://{bucket}/cutcurve"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
        boto3.Session().client("s3").create_bucket(Bucket=bucket)
        spare_key = least_rights(bucket)
        for name, value in least_rights(bucket).items():
            patch.setenv(name, value)
        with team_server(storage, server) as tracking, ray_cluster(laptop) as cluster:
            wait_for_server(tracking)
            patch.setenv("MLFLOW_TRACKING_URI", tracking)
            patch.setenv("RAY_ADDRESS", cluster.dashboard)
            patch.setenv("RAY_AUTH_TOKEN", cluster.token)
            patch.setenv("CUTCURVE_CACHE", str(laptop / "cache"))
            patch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
            yield Team(cluster, MlflowClient(tracking), storage, laptop, server, spare_key)
