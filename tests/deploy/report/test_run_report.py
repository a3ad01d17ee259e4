"""What the page and its files say, on made-up runs."""

from dataclasses import replace

import pandas as pd
import pytest
from lxml import html

from deploy.report.run_report import run_report
from deploy.summary import Summary
from tests.deploy.report.made_up import made_up_run, write_report
from trainers.stages import FINAL, GENERIC, ORGAN, SPECIES

FIGURES = {"curves", "curves_by_epoch", "maps", "ssim_matrix", "learning_curves", "confusion", "masks"}


def sections(page):
    return {each.findtext("h2"): each for each in html.fromstring(page).iter("section")}


def page_of(finished):
    return sections(run_report(finished, Summary.of(finished, "run", "model", {})).html())


def test_the_verdict_comes_first_and_the_evidence_follows(awkward_audit):
    finished, report = awkward_audit
    found = sections(report.read_text())
    assert list(found) == [
        *("Verdict", "Candidates", "Cut curves", "What the layers see", "Learning curves", "Scores by class"),
        *("Confusion matrix", "Worst mistakes", "Calibration", "Background test", "The data", "This run"),
    ]
    assert [each.text for each in found["Verdict"].iter("p")] == Summary.of(finished, "", "", {}).verdict
    assert found["Candidates"].xpath(".//tr[@class='marked']/td/text()")[:2] == ["5", "champion"]
    assert found["Calibration"].xpath(".//dd/text()") == ["18.7%", "4.3%", "1.50", "60%"]
    assert found["Background test"].xpath(".//tbody/tr[2]/td/text()") == ["6", "70.0%", "45.6%", "12.3%"]


def test_each_figure_is_a_pdf_and_a_png_with_its_numbers(awkward_audit):
    finished, report = awkward_audit
    folder = report.parent / "figures"
    for name in FIGURES | {"accuracy_against_size"}:
        pdf = (folder / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert len(pd.read_csv(folder / f"{name}.csv"))
    curves = pd.read_csv(folder / "curves.csv").query("curve == 'depth 5 (champion)'")
    assert curves["cut"].tolist() == pytest.approx(finished.outcome.champion.probe.curve)
    by_epoch = pd.read_csv(folder / "curves_by_epoch.csv")["curve"].unique()
    assert by_epoch.tolist() == ["epoch 1", "epoch 3", "epoch 6 (best)"]
    assert "'=SUM(1)" in pd.read_csv(folder / "class_scores.csv")["class"].tolist()


def test_the_worst_mistakes_are_the_surest_wrong_answers(awkward_audit):
    finished, report = awkward_audit
    dataset, answers = finished.material.dataset, finished.store.test_answers(finished.outcome.champion)
    classes = list(dataset.census.classes)
    given = zip(
        answers["probability"].tolist(), answers["predicted"], dataset.photos("test")["path"], strict=True
    )
    wrong = [
        [path.split("/")[0], f"taken for {classes[predicted]} ({probability:.0%})", path]
        for probability, predicted, path in sorted(given, reverse=True)
        if not path.startswith(f"{classes[predicted]}/")
    ]
    captions = sections(report.read_text())["Worst mistakes"].iter("figcaption")
    assert [[span.text_content() for span in caption] for caption in captions] == wrong
    assert len(wrong) > 10


def test_a_thousand_classes_make_a_small_page_and_whole_tables(thousand_classes):
    assert thousand_classes.stat().st_size < 3e6
    folder = thousand_classes.parent / "figures"
    scores = pd.read_csv(folder / "class_scores.csv")
    assert len(scores) == 1000
    assert scores["f1"].dropna().is_monotonic_increasing
    assert pd.read_csv(folder / "confusion.csv")["count"].sum() == scores["support"].sum()


def test_one_depth_in_stages_without_a_mistake(tmp_path, awkward_photos):
    stages = (ORGAN, ORGAN, GENERIC, GENERIC, SPECIES, SPECIES, FINAL)
    finished = made_up_run(tmp_path, awkward_photos, (3,), stages, wrong=0, model="hgo", final_epochs=1)
    found = sections(write_report(finished, tmp_path).read_text())
    assert pd.read_csv(tmp_path / "figures" / "learning_curves.csv")["stage"].tolist() == ["probe", *stages]
    assert "of organs, not of species" in found["Learning curves"].text_content()
    assert "flatters" in found["Learning curves"].text_content()
    assert "None: all 14 test photos" in found["Worst mistakes"].text_content()
    assert "test accuracy" not in found["Candidates"].text_content()


def test_a_searched_champion_stands_among_the_recipes(tmp_path, awkward_photos):
    finished = made_up_run(tmp_path, awkward_photos)
    plain = finished.outcome.champion
    better = plain.after(
        plain.best.changed(number=7, validation=plain.best.validation.changed(accuracy=0.99))
    )
    better = finished.store.commit_test(better.changed(search_trial="1"), finished.store.test_answers(plain))
    failed = plain.as_probed().changed(search_trial="2", failure="Diverged.")
    found = page_of(replace(finished, outcome=replace(finished.outcome, searched=[better, failed])))
    recipes = found["Candidates"].xpath("(.//tbody)[2]/tr")
    assert [row[1].text for row in recipes] == ["trained", "champion", "failed"]
    assert recipes[1][-1].text == "99.0%"
