"""A real MLflow server and a real S3 server, each behind a relay that the test can cut."""

import json
import os
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import suppress

from mlflow import MlflowClient

from tests.cluster import team_server, wait_for_server
from tests.commands import CUTCURVE, children
from tests.servers import running, wait_until
from trainers.store import open_store

OUTAGE_SECONDS = 3


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.url = (
            ("127.0.0.1", int(url.rpartition(":")[2])),
            f"http://127.0.0.1:{self.server_address[1]}",
        )
        self.cut_until, self.dropped = 0, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, _):
        with socket.create_connection(self.target) as server:
            threading.Thread(target=self.carry, args=(server, client), daemon=True).start()
            self.carry(client, server)

    def carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                if time.monotonic() < self.cut_until:
                    self.dropped += 1
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.cut_until = time.monotonic() + OUTAGE_SECONDS


def test_outages_while_training_and_while_logging_lose_nothing(tmp_path, finished, bucket, s3_endpoint):
    files = open_store(f"s3://{bucket}")
    with (
        team_server(f"{files.uri}/team", tmp_path) as server,
        Relay(server) as tracking,
        Relay(s3_endpoint) as s3,
    ):
        wait_for_server(server)
        client = MlflowClient(server)
        environment = os.environ | {"MLFLOW_TRACKING_URI": tracking.url, "AWS_ENDPOINT_URL": s3.url}
        command = [*CUTCURVE, "select", *finished.options, "--json"]
        with running(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as run:
            for stage in ("/evidence.", "/optimiser-"):
                wait_until(lambda: any(stage in name for name in files.names()), stage)  # noqa: B023
                tracking.cut()
                s3.cut()
            wait_until(lambda: client.search_logged_models(["1"]), "the model")
            tracking.cut()
            s3.cut()
            run_id = json.loads(run.communicate(timeout=300)[0])["run_id"]
        assert min(tracking.dropped, s3.dropped) > 0
        finished.assert_equalled_by(client, run_id)
        for child in children(client, run_id).values():
            assert len(client.list_artifacts(child.info.run_id)) == 6
        assert sum(name.endswith(("/model.safetensors", "/verdict.txt")) for name in files.names()) == 2
        tracking.shutdown()
        s3.shutdown()
