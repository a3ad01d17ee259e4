import os
import pickle
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from trainers import s3
from trainers.errors import UserError
from trainers.s3 import S3Store, check_access, share_endpoint


def test_files_go_in_and_come_out(bucket, tmp_path):
    store = pickle.loads(pickle.dumps(S3Store(f"s3://{bucket}/runs") / "a"))
    S3Store(f"s3://{bucket}/runs/ab").write("other", b"")
    store.write("deep/één + two", b"1")
    store.download("deep/één + two", tmp_path / "new" / "copy")
    store.upload("again", tmp_path / "new" / "copy")
    assert (store.names(), store.read("again")) == (["again", "deep/één + two"], b"1")
    assert store.children() == ["again", "deep"]
    store.delete("again")
    for absent in (lambda: store.read("again"), lambda: store.download("again", tmp_path / "absent")):
        with pytest.raises(FileNotFoundError):
            absent()
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_a_check_of_write_access_leaves_nothing(bucket):
    check_access(f"s3://{bucket}/runs", write=True)
    assert S3Store(f"s3://{bucket}").objects() == []


@pytest.mark.parametrize(
    ("suffix", "variables", "message"),
    [
        ("-typo", {}, "there is no bucket test-.*-typo"),
        (" space", {}, "Invalid bucket name"),
        ("", {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "refuses the key"),
        ("", {"AWS_ACCESS_KEY_ID": "wrong-id"}, "refuses the key"),
        ("", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no key was found"),
        ("", {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, "127.0.0.1:9, does not answer"),
        ("", {"AWS_ENDPOINT_URL": "127.0.0.1:9"}, "Invalid endpoint"),
    ],
)
def test_a_wrong_setting_is_named_within_seconds(bucket, monkeypatch, suffix, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    started = time.monotonic()
    with pytest.raises(UserError, match=message) as raised:
        check_access(f"s3://{bucket}{suffix}/runs", write=True)
    assert time.monotonic() - started < 10
    assert "secret" not in str(raised.value)


@pytest.fixture
def faults(monkeypatch):
    """What an S3 stand-in does wrong, one request after another, before it works."""
    pending = []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = pending.pop(0) if pending else None
            if fault != "hang up":
                self.send_response(503 if fault == "busy" else 200)
                self.send_header("Content-Length", "5")
                self.end_headers()
                self.wfile.write(b"wh" if fault == "cut" else b"whole")

    monkeypatch.setattr(time, "sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        yield pending
        server.shutdown()


def test_an_outage_is_ridden_out(faults):
    faults += ["hang up", "hang up", "busy", "busy", "cut"]
    assert S3Store("s3://bucket").read("file") == b"whole"
    assert faults == []


def test_an_outage_that_lasts_ends_in_a_message(faults, monkeypatch):
    monkeypatch.setattr(s3, "OUTAGE_SECONDS", 0)
    faults += ["busy"] * 9
    with pytest.raises(UserError, match="does not answer"):
        S3Store("s3://bucket").read("file")


@pytest.mark.parametrize("variable", s3.ENDPOINT_VARIABLES)
def test_one_endpoint_setting_serves_all(variable, monkeypatch):
    for name in s3.ENDPOINT_VARIABLES:
        monkeypatch.setenv(name, "http://127.0.0.1:9" if name == variable else "")
    share_endpoint()
    assert {os.environ[name] for name in s3.ENDPOINT_VARIABLES} == {"http://127.0.0.1:9"}
