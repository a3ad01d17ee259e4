import json
import subprocess
import sys

import pytest

from tests.commands import PROJECT


def run(*arguments):
    return subprocess.check_output([sys.executable, "-m", *arguments], cwd=PROJECT, text=True)


def test_the_gpu_script_runs_through():
    results = json.loads(run("benchmarks.gpu", "--rehearse"))
    assert results["images_a_second"]["ratio"] > 0
    assert results["curve_difference_from_cpu"] <= 0.002


@pytest.mark.parametrize(
    ("name", "script"), [("choosing", ["benchmarks.rules"]), ("organs", ["benchmarks.organs", "--seeds"])]
)
def test_the_docs_tables_follow_from_the_records(name, script):
    page = (PROJECT / "docs" / "benchmarks" / f"{name}.md").read_text()
    for table in run(*script).strip().split("\n\n"):
        assert table in page
