"""A real Ray cluster on loopback, whose nodes see neither each other's files nor this checkout's code."""

import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import requests
import yaml

from tests.commands import CUTCURVE, PROJECT
from tests.network import free_port
from tests.servers import answers, running, wait_until

BIN = Path(sys.executable).parent
HEAD = "127.0.0.2"  # Ray would replace 127.0.0.1 with the address that leads to the internet.
MOST_NODES = 5
NODE_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_enable_worker_prestart": "false",
    "GLOO_SOCKET_IFNAME": "lo",
    "OMP_WAIT_POLICY": "passive",  # The nodes claim more CPUs than this machine may have.
}


class Node:
    """It has a home, a cache and a temporary folder of its own, and no key to S3."""

    def __init__(self, folder, host, options, hidden, token):
        self.folder, self.host, self.cache = folder, host, folder / "cache"
        # Ray asks cloud metadata addresses which cloud it is on, unless this file exists.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "MLFLOW_T"))
        }
        own = {"HOME": folder, "TMPDIR": folder, "CUTCURVE_CACHE": self.cache, "RAY_AUTH_TOKEN": token}
        own |= {"PATH": f"{BIN}:{os.environ['PATH']}", "AWS_EC2_METADATA_DISABLED": "true"}
        start = [
            BIN / "ray",
            "start",
            "--block",
            f"--node-ip-address={host}",
            f"--temp-dir={folder}",
            *options,
        ]
        start += ["--object-store-memory=100000000", f"--dashboard-agent-listen-port={free_port()}"]
        steps = [["mount", "-t", "tmpfs", "none", path] for path in hidden] + [["exec", *start]]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        with (folder / "start.log").open("w") as log:
            self._process = psutil.Popen(
                ["unshare", "--map-root-user", "--mount", "sh", "-c", script],
                env=inherited | NODE_SETTINGS | own,
                cwd=folder,
                stdout=log,
                stderr=log,
            )

    def wait(self):
        log = self.folder / "start.log"
        wait_until(lambda: "runtime started" in log.read_text() or self._process.poll() is not None, "Ray")
        assert self._process.poll() is None, log.read_text()

    def processes(self):
        return self._process.children(recursive=True) if self._process.poll() is None else []

    def kill(self):
        """As a power cut would. Ray's workers leave its process group, so each is killed by itself."""
        for process in [*self.processes(), self._process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()


class Cluster:
    def __init__(self, root, submitters_folder):
        self.token, self.root = secrets.token_hex(32), root
        port, dashboard_port = free_port(), free_port()
        self.address, self.dashboard = f"{HEAD}:{port}", f"http://127.0.0.1:{dashboard_port}"
        self._folders = [Path(tempfile.mkdtemp(dir=root, prefix="")) for _ in range(MOST_NODES)]
        self._hidden = [
            submitters_folder,
            *(PROJECT / package for package in ("deploy", "selector", "trainers")),
        ]
        self.nodes = []
        self._start(["--head", "--num-cpus=0", f"--port={port}", f"--dashboard-port={dashboard_port}"])

    def ensure_two_workers(self):
        options = [f"--address={self.address}", "--num-cpus=2"]
        added = [self._start(options) for _ in range(2 - len(self.workers))]
        for node in added:
            node.wait()

    @property
    def workers(self):
        return [node for node in self.nodes[1:] if node.processes()]

    def jobs(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.get(f"{self.dashboard}/api/jobs/", headers=headers, timeout=30).json()

    def _start(self, options):
        number = len(self.nodes)
        others = [folder for folder in self._folders if folder != self._folders[number]]
        options = [
            *options,
            f"--min-worker-port={20000 + 1000 * number}",
            f"--max-worker-port={20999 + 1000 * number}",
        ]
        node = Node(
            self._folders[number], f"127.0.0.{2 + number}", options, self._hidden + others, self.token
        )
        self.nodes.append(node)
        return node


@contextmanager
def ray_cluster(submitters_folder):
    """A head that trains nothing, and two workers."""
    with ExitStack() as stack:
        # Not under pytest's folder: the paths of Ray's sockets would be too long.
        root = Path(tempfile.mkdtemp(prefix="ray"))
        stack.callback(shutil.rmtree, root, ignore_errors=True)
        cluster = Cluster(root, submitters_folder)
        stack.callback(lambda: [node.kill() for node in cluster.nodes])
        cluster.nodes[0].wait()
        cluster.ensure_two_workers()
        yield cluster


@contextmanager
def team_server(artifacts, folder):
    port = free_port()
    command = [*CUTCURVE, "team-server", artifacts, f"--port={port}", "--workers=1"]
    with running(command, cwd=folder, stdout=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}"


def wait_for_server(address):
    wait_until(lambda: answers(f"{address}/health"), "the team server")


def least_rights(bucket):
    """Variables with a key that may do only what deploy/aws/roles.yaml lets a node do."""
    template = yaml.safe_load((PROJECT / "deploy/aws/roles.yaml").read_text())
    policy = template["Resources"]["Storage"]["Properties"]["PolicyDocument"]
    for statement in policy["Statement"]:
        resource = statement["Resource"]["Fn::Sub"].replace("$", "")
        statement["Resource"] = resource.format(
            Bucket=bucket, Prefix=template["Parameters"]["Prefix"]["Default"]
        )
    key = (
        boto3.Session()
        .client("sts")
        .assume_role(RoleArn="arn:aws:iam::0:role/node", RoleSessionName="node", Policy=json.dumps(policy))
    )["Credentials"]
    return {
        "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
        "AWS_SESSION_TOKEN": key["SessionToken"],
    }
