import copy
import json

import pytest

from benchmarks.paper import RECORDS, measure
from benchmarks.paper_claims import MODELS, RESNETS, judge_claims
from benchmarks.paper_results import tables
from benchmarks.unattended import trained
from selector.settings import SelectSettings
from tests.benches import make_bench
from tests.commands import PROJECT


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    settings = SelectSettings(model="resnet18", depths=(1,), image_size=32, epochs=2, probe_images=2)
    bench, (candidate,) = make_bench(tmp_path_factory.mktemp("paper"), settings)
    record = trained(bench, candidate)
    return record, json.loads(json.dumps(measure("tiny", bench, record)))


def as_claimed(template, share):
    """Made-up measurements in which all seven claims hold, or with a `share` of -1 their opposites."""
    full, tenth = {}, {}
    for place, name in enumerate(MODELS):
        depth, cut = share * place * (name in RESNETS), [0.1 * place + each for each in (0.1, 0.3, 0.4)]
        for part, overfit in ((full, 0), (tenth, share)):
            model = part[name] = copy.deepcopy(template)
            for curve in (model["curve"], *(each["curve"] for each in model["by_class"].values())):
                curve.update(start=0.2 - 0.05 * overfit, climb=0.05 - 0.001 * depth + 0.01 * overfit)
            accuracy = 0.7 - 0.05 * depth
            model.update(map_on_background=0.4 + 0.01 * depth, validation_accuracy=accuracy)
            model.update(early_ssim=0.5, deep_ssim=0.5 + 0.2 * share)
            model["by_epoch"] = {"1": {"cut": cut}, "9": {"cut": [share * each for each in cut]}}
            segmented = 0.5 + share * (0.1 + 0.1 * (name == "3-Conv-ResNet"))
            model["background"] = [{"green_only": 0.5}, {"green_only": segmented}]
    return full, tenth


@pytest.mark.parametrize(("share", "result"), [(1, "held"), (-1, "did not hold")])
def test_every_claim_can_hold_and_can_fail(measured, share, result):
    assert [claim["result"] for claim in judge_claims(*as_claimed(measured[1], share))] == [result] * 7


def test_the_analysis_agrees_with_what_training_recorded(measured):
    record, found = measured
    assert found["validation_accuracy"] == record.best.validation.accuracy
    assert found["fit"]["training_accuracy"] == record.review.training.accuracy
    assert found["background"] == [vars(each) for each in record.review.background]


def test_the_docs_tables_follow_from_the_record():
    record = json.loads((RECORDS / "paper-plantvillage-64px-30-0.json").read_text())
    assert list(judge_claims(record["full"], record["tenth"])) == record["claims"]
    page = (PROJECT / "docs" / "benchmarks" / "paper.md").read_text()
    for table in tables(record):
        assert table in page
