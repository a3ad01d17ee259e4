"""The report in headless Chromium: from its file, and inside the real MLflow UI.

The screenshots are left in each test's temporary folder: see pytest's --basetemp.
"""

import re

import pytest
from playwright.sync_api import expect

from tests.commands import COLOURS, CUTCURVE, children
from tests.deploy.report.made_up import AWKWARD
from tests.network import free_port
from tests.servers import running, wait_until

PATIENCE = 90_000
"""Milliseconds."""
BROKEN_IMAGES = "[...document.images].filter(image => !image.naturalWidth).length"
TEXT_AT = "([x, y]) => document.elementFromPoint(x, y).innerText"
OVERHANG = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1500, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield context.new_page()


def test_the_page_needs_nothing_else_and_names_stay_text(page, awkward_audit, tmp_path):
    address, requests, complaints = awkward_audit[1].as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "dialog", "pageerror"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(address)
    page.screenshot(path=tmp_path / "report.png")
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not complaints
    assert page.locator("img").count() > 8
    assert page.evaluate(BROKEN_IMAGES) == 0
    assert page.locator("h1").inner_text().endswith("<b>$麦$")
    assert set(AWKWARD) <= set(page.locator("section:has-text('Scores by class') td").all_inner_texts())
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate(OVERHANG) == 0


def test_a_thousand_classes_are_folded_away_until_asked_for(page, thousand_classes, tmp_path):
    page.goto(thousand_classes.as_uri())
    assert page.evaluate("document.body.scrollHeight") < 12_000
    scores = page.locator("section", has=page.get_by_role("heading", name="Scores by class"))
    scores.screenshot(path=tmp_path / "scores.png")
    assert scores.locator("tbody tr:visible").count() == 20
    scores.locator("summary").click()
    assert scores.locator("tbody tr:visible").count() == 1000


@pytest.fixture(scope="module")
def links(browser, finished, tmp_path_factory):
    """Those that `cutcurve ui` prints."""
    log = tmp_path_factory.mktemp("ui") / "stderr"
    command = [*CUTCURVE, "ui", "--port", free_port(), "--no-browser"]
    with log.open("w") as stderr, running(command, cwd=finished.folder, stderr=stderr):
        wait_until(lambda: "All runs" in log.read_text(), "the UI")
        yield dict(re.findall(r"  (.+): (http\S+)", log.read_text()))


def test_the_ui_opens_on_the_report(page, links, tmp_path):
    page.goto(links["Newest report"])
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", name="This run")).to_be_attached()
    expect(report.get_by_text("Use depth")).to_be_visible()
    page.frames[1].wait_for_load_state()
    page.screenshot(path=tmp_path / "report.png")
    assert page.frames[1].evaluate(BROKEN_IMAGES) == page.frames[1].evaluate(OVERHANG) == 0
    assert set(COLOURS) <= set(report.locator("td").all_inner_texts())


def test_the_ui_compares_the_candidates(page, links, finished, tmp_path):
    runs = dict(sorted(children(finished.client, finished.run_id).items()))

    def row(name):
        return page.locator("tr", has=page.locator("th").get_by_text(name, exact=True)).locator("td")

    page.goto(links["Its candidates"])
    expect(row("Run Name:")).to_have_text(list(runs))
    expect(row("layers")).to_have_text([run.data.params["layers"] for run in runs.values()])
    expect(row("status")).to_have_text([run.data.tags["status"] for run in runs.values()])
    accuracies = [run.data.metrics["best_validation_accuracy"] for run in runs.values()]
    # The metrics are in a grid without rows, so a cell is found by where it stands.
    metric = page.get_by_role("link", name="best_validation_accuracy")
    metric.scroll_into_view_if_needed()
    box = metric.bounding_box()
    columns = [cell.bounding_box() for cell in row("layers").all()]
    shown = [page.evaluate(TEXT_AT, [each["x"] + 20, box["y"] + box["height"] / 2]) for each in columns]
    assert [float(text) for text in shown] == pytest.approx(accuracies, abs=1e-3)
    page.screenshot(path=tmp_path / "table.png")

    page.get_by_role("link", name="cut_curve", exact=True).click()
    for name in runs:
        expect(page.get_by_text(f"{name} (cut_curve)")).to_be_visible()
    expect(page.locator(".scatterlayer .js-line").nth(len(runs) - 1)).to_be_attached()
    page.screenshot(path=tmp_path / "cut_curves.png")
