"""Installs the last commit from a wheel and from a local git URL, and runs `select demo` and `predict` on each.

Each goes into a new venv outside the checkout. The venvs borrow this environment's dependencies, so it needs no
network, and does not show that the declared dependencies suffice.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from PIL import Image

from benchmarks.keeping import keep_record

PROJECT = Path(__file__).resolve().parents[1]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
SMALLEST = "--image-size=32 --epochs=2 --depths=1,2,3 --probe=shared --probe-images=2 --winners=1 --strict"
LEADING_ELSEWHERE = ("PYTHONPATH", "MLFLOW_TRACKING_URI", "RAY_ADDRESS", "CUTCURVE_STORAGE")


def run(folder, *command):
    environment = {name: value for name, value in os.environ.items() if name not in LEADING_ELSEWHERE}
    environment["CUTCURVE_CACHE"] = str(folder / "cache")
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def install(folder, requirement):
    """The new venv's scripts."""
    venv.create(home := folder / "venv", symlinks=True)
    # A folder that a .pth file names has its own .pth files ignored, and so an editable cutcurve too.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    python = home / "bin" / "python"
    run(folder, python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, requirement)
    for package in ("deploy", "selector", "trainers"):
        file = run(folder, python, "-c", f"import {package}; print({package}.__file__)")
        assert Path(file).is_relative_to(packages), f"{package} comes from {file}"
    return python.parent


def use(folder, requirement):
    cutcurve = install(folder, requirement) / "cutcurve"
    selected = json.loads(run(folder, cutcurve, "select", "demo", *SMALLEST.split(), "--json"))
    Image.new("RGB", (64, 64), "green").save(folder / "leaf.jpg")
    (answer,) = json.loads(run(folder, cutcurve, "predict", selected["model_uri"], "leaf.jpg", "--json"))
    return {"registered_as": selected["registry"]["name"], "label_of_a_green_square": answer["label"]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cutcurve-installed-") as temporary:
        scratch = Path(temporary).resolve()
        commit = run(PROJECT, "git", "rev-parse", "HEAD")
        url = f"git+{PROJECT.as_uri()}@{commit}"
        run(scratch, sys.executable, "-m", "pip", "wheel", *OFFLINE, url)
        results = {"commit": commit, "dependencies": "borrowed", "select_options": SMALLEST}
        for way, requirement in {"wheel": next(scratch.glob("*.whl")), "git_url": url}.items():
            (scratch / way).mkdir()
            results[way] = use(scratch / way, requirement)
    keep_record("installed", results)
