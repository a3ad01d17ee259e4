"""Every expected figure here was worked out on paper."""

import numpy as np
import pandas as pd
import pytest

from trainers.scoring.grading import grade
from trainers.scoring.ranking import UNRANKED, RankScores, likeliest, rank_of


def test_scores_of_ranks():
    scores = RankScores.of([1, 2, 5, 10, UNRANKED])
    assert (scores.count, scores.top1, scores.top5) == (5, 0.2, 0.6)
    assert scores.mrr == pytest.approx((1 + 0.5 + 0.2 + 0.1 + 0) / 5)


@pytest.mark.parametrize(
    ("probabilities", "ranks"),
    [
        ([0.2, 0.5, 0.3], [3, 1, 2]),
        ([0.4, 0.4, 0.2], [2, 2, 3]),
        ([0.25] * 4, [4] * 4),
        ([np.nan] * 2, [2, 2]),
    ],
)
def test_the_truth_comes_last_in_a_tie(probabilities, ranks):
    assert [rank_of(truth, np.array(probabilities)) for truth in range(len(ranks))] == ranks


def test_the_likeliest_are_those_of_a_stable_sort():
    for probabilities in np.random.default_rng(0).integers(5, size=(20, 12)) / 5:
        for count in (1, 4, 30):
            assert (
                likeliest(probabilities, count).tolist()
                == np.argsort(-probabilities, kind="stable")[:count].tolist()
            )


def test_images_and_observations_overall_and_by_organ():
    rows = [
        ("a", 0, "flower", [0.9, 0.1, 0.0]),  # rank 1
        ("a", 0, "leaf", [0.3, 0.6, 0.1]),  # 2
        ("a", 0, "leaf", [0.1, 0.5, 0.4]),  # 3; the leaves average to .2 .55 .25, and all three to .43 .4 .17
        ("b", 2, "leaf", [0.1, 0.2, 0.7]),  # 1
        ("b", 2, "", [0.9, 0.1, 0.0]),  # 3; both average to .5 .15 .35
    ]
    photos = pd.DataFrame(rows, columns=["observation", "truth", "organ", "answer"])
    means = {}
    grades = grade(photos, map(np.array, photos["answer"]), means.__setitem__)
    assert grades.photos["rank"].tolist() == [1, 2, 3, 1, 3]
    assert grades.photos["predicted"].tolist() == [0, 1, 1, 2, 0]
    assert grades.by_image.overall == RankScores(5, 0.4, 1, pytest.approx(19 / 30))
    assert grades.by_image.by_organ == {
        "flower": RankScores(1, 1, 1, 1),
        "leaf": RankScores(3, pytest.approx(1 / 3), 1, pytest.approx(11 / 18)),
    }
    assert means["b"] == pytest.approx([0.5, 0.15, 0.35])
    assert grades.by_observation.overall == RankScores(2, 0.5, 1, 0.75)
    assert grades.by_observation.by_organ["leaf"] == RankScores(2, 0.5, 1, pytest.approx(2 / 3))


def test_a_model_that_cannot_decide_is_never_right():
    photos = pd.DataFrame({"observation": ["a", "b"], "truth": [0, 1], "organ": ""})
    grades = grade(photos, np.full((2, 2), 0.5))
    assert (grades.by_image.overall.top1, grades.photos["predicted"].tolist()) == (0, [1, 0])
