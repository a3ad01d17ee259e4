"""Its mistakes. The cluster tests run the server itself."""

import socket

from tests.commands import cutcurve


def test_artifacts_must_be_in_s3(tmp_path):
    assert "Give s3://BUCKET/PREFIX" in cutcurve("team-server", "models", cwd=tmp_path, status=2).stderr


def test_a_wrong_bucket_or_a_busy_port_is_reported(bucket, tmp_path):
    assert "there is no bucket" in cutcurve("team-server", f"s3://{bucket}x", cwd=tmp_path, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = cutcurve(
            "team-server", f"s3://{bucket}", "--port", busy.getsockname()[1], cwd=tmp_path, status=2
        )
    assert "Give another --host or --port" in result.stderr
