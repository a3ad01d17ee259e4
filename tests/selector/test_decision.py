from dataclasses import replace

import pytest

from selector.decision import Rule, decide
from selector.outcome import Outcome
from selector.ranking import rank
from selector.verdict import verdict
from tests.records import curve_with_elbow, planned, probed, trained

DEPTHS = (3, 5, 7, 10, 13, 16)
RULE = Rule(chance=0.1)


def play(accuracies, elbow=27, rule=RULE, failing=()):
    """Train whatever the decision waits for, until it waits for nothing."""
    records = {depth: probed(depth, elbow) for depth in DEPTHS}
    while (decision := decide(list(records.values()), rule)).waiting_for:
        depth = decision.waiting_for[0]
        done = trained(records[depth], accuracies.get(depth, 0.5), test=depth / 20)
        records[depth] = records[depth].changed(failure="It broke.") if depth in failing else done
    return Outcome(list(records.values()), [], rule, decision)


def words(outcome):
    return " ".join(verdict(outcome, 100))


@pytest.mark.parametrize(
    ("elbow", "order"),
    [
        (31, [7, 3, 13, 16]),
        (16, [7, 3, 13, 16]),
        (14, [3, 7, 13, 16]),
        (43.5, [13, 7, 16, 3]),
        (41.5, [13, 7, 3, 16]),
        (70, [16, 13, 7, 3]),
        (None, [16, 13, 7, 3]),
    ],
)
def test_ranking_of_the_papers_four_networks(elbow, order):
    assert [each.depth for each in rank([planned(depth) for depth in (3, 7, 13, 16)], elbow)] == order


def test_nobody_trains_before_every_probe_is_in_or_has_failed():
    records = [probed(5, 20), planned(7), probed(10, 20)]
    assert decide(records, RULE).waiting_for == (7,)
    records[1] = records[1].changed(failure="NaN")
    decision = decide(records, RULE)
    assert (decision.waiting_for, decision.score(7)) == ((5, 10), None)


def test_a_difference_within_noise_calls_in_nobody():
    outcome = play({5: 0.9, 7: 0.905})
    assert (outcome.decision.sent_on, outcome.champion.depth) == ((7, 5), 7)
    assert "within noise" in words(outcome)


def test_a_tie_goes_to_the_shallower():
    assert play({5: 0.9, 7: 0.9}).champion.depth == 5


def test_the_safety_net_goes_deeper_for_as_long_as_that_helps():
    outcome = play({5: 0.6, 7: 0.7, 10: 0.8, 13: 0.8, 16: 0.99})
    assert (outcome.decision.sent_on, outcome.champion.depth) == ((7, 5, 10, 13), 10)
    assert "The elbow was overruled" in words(outcome)


def test_the_safety_net_goes_shallower_too():
    outcome = play({3: 0.7, 5: 0.8, 7: 0.7})
    assert (outcome.decision.sent_on, outcome.champion.depth) == ((7, 5, 3), 5)
    assert "the elbow's choice stands" in words(outcome)


def test_the_safety_net_goes_deeper_when_nothing_has_learnt():
    outcome = play({5: 0.5, 7: 0.5, 10: 0.9, 13: 0.9}, rule=Rule(chance=0.5))
    assert outcome.champion.depth == 10


def test_strict_follows_the_elbow_alone():
    assert play({5: 0.6, 7: 0.7, 10: 0.8}, rule=replace(RULE, strict=True)).decision.sent_on == (7, 5)


def test_where_no_curve_flattens_the_deepest_win_and_the_verdict_says_why():
    outcome = play({13: 0.9, 16: 0.9}, elbow=None)
    assert outcome.decision.sent_on == (16, 13)
    assert "no cut curve was seen to flatten" in words(outcome)


def test_images_that_disagree_give_no_clear_elbow():
    candidate = probed(16, 30)
    curves = [curve_with_elbow(69, bend).tolist() for bend in (12, 25, 40, 55)]
    records = [trained(candidate.changed(probe=candidate.probe.changed(curves=curves)), 0.9)]
    assert "no clear elbow" in words(Outcome(records, [], RULE, decide(records, RULE)))


def test_a_winner_that_fails_is_replaced_and_named():
    outcome = play({3: 0.9, 5: 0.9}, failing={7})
    assert outcome.decision.sent_on == (7, 5, 3)
    assert "depth-07 failed. It broke." in words(outcome)


def test_if_all_fail_there_is_no_champion():
    assert play({}, failing=DEPTHS).decision.champion is None


def test_an_audit_trains_all_but_leaves_the_selectors_pick_alone():
    outcome = play({5: 0.8, 7: 0.8, 13: 0.9}, rule=replace(RULE, audit=True))
    assert all(each.trained for each in outcome.candidates)
    assert (outcome.champion.depth, outcome.sweep_choice.depth) == (5, 13)
    assert outcome.regret == pytest.approx(13 / 20 - 5 / 20)
    assert (outcome.selector_compute, outcome.sweep_compute) == (14, 12)


def test_the_test_split_chooses_nothing():
    outcome = play({5: 0.6, 7: 0.7, 10: 0.8, 13: 0.8}, rule=replace(RULE, audit=True))
    reversed_tests = [
        c.changed(test=c.test.changed(accuracy=1 - c.test.accuracy)) for c in outcome.candidates
    ]
    assert decide(reversed_tests, outcome.rule) == outcome.decision


def test_if_the_shared_probe_fails_the_next_deepest_carries_it():
    rule, records = Rule(shared_probe=True), [planned(depth) for depth in DEPTHS]
    assert decide(records, rule).waiting_for == (16,)
    records[-1] = records[-1].changed(failure="NaN")
    assert decide(records, rule).waiting_for == (13,)
