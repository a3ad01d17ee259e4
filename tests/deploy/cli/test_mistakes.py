import subprocess
import sys

import pytest

from tests.commands import PROJECT, cutcurve


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["select", "nowhere"], "nowhere"),
        (["select", "one"], "class"),
        (["select", "demo", "--depths", "3,17"], "from 1 to 16"),
        (["select", "demo", "--depths", "3;5"], "--depths 3;5"),
        (["select", "demo", "--image-size", "4"], "--image-size 4"),
        (["select", "demo", "--epochs", "many"], "--epochs many"),
        (["ui"], "no runs"),
    ],
)
def test_a_mistake_gets_one_message_before_anything_starts(tmp_path, photos, arguments, words):
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "007").symlink_to(photos / "007")
    result = cutcurve(*arguments, cwd=tmp_path, status=2)
    (message,) = result.stderr.splitlines()
    assert words in message
    assert (result.stdout, [path.name for path in tmp_path.iterdir()]) == ("", ["one"])


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("deploy.cli.main", "torch ray mlflow numpy pandas"),
        ("selector.maps, selector.ssim, selector.elbows, trainers.loop", "ray mlflow pydantic boto3 pandas"),
    ],
)
def test_light_modules_stay_light(modules, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], cwd=PROJECT, text=True
    )
    assert not set(unwanted.split()) & set(loaded.split())
