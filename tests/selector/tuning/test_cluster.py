import os
import subprocess
import sys

import pytest
import ray

from selector.tuning.cluster import ray_session, worker_environment
from tests.commands import PROJECT
from trainers.errors import UserError


@pytest.mark.parametrize(
    ("address", "nodes_here", "message"),
    [
        ("http://127.0.0.1:9", {"a node"}, "use `cutcurve submit`"),
        ("ray://127.0.0.1:9", {"a node"}, "use `cutcurve submit`"),
        ("127.0.0.1:9", set(), "use `cutcurve submit`"),
        ("127.0.0.1:9", {"a node"}, "No Ray cluster answers at 127.0.0.1:9"),
        ("127.0.0.1:8265", {"a node"}, "as http://127.0.0.1:8265"),
        ("127.0.0.1:port", {"a node"}, "No Ray cluster answers"),
    ],
)
def test_an_address_that_cannot_be_joined_is_refused(address, nodes_here, message, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address)
    monkeypatch.setattr(ray._private.services, "find_node_ids", lambda: nodes_here)
    with pytest.raises(UserError, match=message), ray_session():
        pass


def test_workers_get_keys_but_nothing_that_names_a_file_here(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    monkeypatch.setenv("AWS_PROFILE", "mine")
    assert "AWS_SECRET_ACCESS_KEY" in worker_environment()
    assert "AWS_PROFILE" not in worker_environment()


@pytest.mark.parametrize(("address", "networked"), [("", "False"), ("auto", "True")])
def test_ray_is_kept_on_loopback_unless_a_cluster_is_named(address, networked):
    program = "import selector.tuning, ray; print(ray._private.ray_constants.ENABLE_RAY_CLUSTER)"
    variables = {name: value for name, value in os.environ.items() if not name.startswith("RAY_ENABLE")}
    output = subprocess.check_output(
        [sys.executable, "-c", program], env=variables | {"RAY_ADDRESS": address}, cwd=PROJECT, text=True
    )
    assert output.strip() == networked
