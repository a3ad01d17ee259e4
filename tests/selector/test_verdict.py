import re

import pytest

from selector.decision import Rule, decide
from selector.outcome import Outcome
from selector.verdict import verdict
from tests.records import probed, trained


def words(depths, elbow=27):
    candidates = [trained(probed(depth, elbow), 0.7) for depth in depths]
    rule = Rule(chance=0.1)
    return " ".join(verdict(Outcome(candidates, [], rule, decide(candidates, rule)), 100))


@pytest.mark.parametrize("depths", [[7], [5, 7]])
def test_the_champions_review_is_told(depths):
    told = words(depths)
    for part in (
        "overfit",
        "a gap of 30.0 points",
        "from 12.0% to 3.0%",
        "than 62%",
        "leans on the background",
    ):
        assert part in told


@pytest.mark.parametrize(
    ("depth", "elbow", "part"),
    [(16, 27, "flattened at layer 27"), (7, None, "still rising"), (1, None, "too short")],
)
def test_one_candidate_is_described_and_not_chosen(depth, elbow, part):
    told = words([depth], elbow)
    assert part in told
    assert not re.search("Use depth|sent|went on|deepest|choice|safety net", told)
