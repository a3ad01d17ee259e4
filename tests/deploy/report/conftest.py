import shutil
import warnings

import pytest

from tests.deploy.report.made_up import AWKWARD, made_up_run, noise, write_report


@pytest.fixture(scope="session")
def awkward_photos(tmp_path_factory):
    return noise(tmp_path_factory.mktemp("data") / "<b>$麦$", AWKWARD, each=20)


@pytest.fixture(scope="session")
def awkward_audit(tmp_path_factory, awkward_photos):
    """The run and its report. Matplotlib warns of every letter that it draws as a box."""
    folder = tmp_path_factory.mktemp("awkward")
    finished = made_up_run(folder / "state", awkward_photos, audit=True, wrong=0.9)
    with warnings.catch_warnings(action="error"):
        return finished, write_report(finished, folder)


@pytest.fixture(scope="session")
def thousand_classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thousand")
    dataset = noise(folder / "flora", [f"Plantago species {number:04d}" for number in range(1000)], each=3)
    return write_report(made_up_run(folder / "state", dataset), folder)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs the system's Chromium: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched
