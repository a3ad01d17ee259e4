"""Answers against the truth, by photo and by observation, without ever holding them all."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from trainers.scoring.observations import Average
from trainers.scoring.ranking import Ranked, RankScores, likeliest, rank_of


@dataclass(frozen=True)
class Grades:
    photos: pd.DataFrame
    """Those that were given, each with its `rank`, `predicted` class number and that class's `probability`."""
    by_image: Ranked
    by_observation: Ranked


def grade(
    photos: pd.DataFrame,
    answers: Iterable[np.ndarray],
    on_observation: Callable[[str, np.ndarray], object] = lambda *_: None,
) -> Grades:
    """`photos` have a `truth` (a class number) and an `organ`, and are sorted by `observation`.

    `answers` are their probabilities, one photo after another.
    """
    graded, of_observations, of_organs = [], [], []
    rows = zip(*(photos[name].tolist() for name in ("observation", "truth", "organ")), answers, strict=True)
    for (observation, truth), its_photos in groupby(rows, lambda row: row[:2]):
        whole, by_organ = Average(), defaultdict[str, Average](Average)
        for _, _, organ, probabilities in its_photos:
            graded.append(_grade_photo(truth, probabilities))
            whole.add(probabilities)
            if organ:
                by_organ[organ].add(probabilities)
        on_observation(observation, mean := whole.probabilities)
        of_observations.append(rank_of(truth, mean))
        of_organs += [(organ, rank_of(truth, each.probabilities)) for organ, each in by_organ.items()]
    photos = photos.assign(**pd.DataFrame(graded, photos.index, ["rank", "predicted", "probability"]))
    return Grades(
        photos,
        Ranked(RankScores.of(photos["rank"]), _by_organ(photos[photos["organ"] != ""])),
        Ranked(RankScores.of(of_observations), _by_organ(pd.DataFrame(of_organs, columns=["organ", "rank"]))),
    )


def _grade_photo(truth: int, probabilities: np.ndarray) -> tuple[int, int, float]:
    rank, predicted = rank_of(truth, probabilities), int(probabilities.argmax())
    if predicted == truth and rank > 1:  # A tie is lost in the confusion matrix too.
        predicted = next(int(rival) for rival in likeliest(probabilities, 2) if rival != truth)
    return rank, predicted, float(probabilities[predicted])


def _by_organ(ranks: pd.DataFrame) -> dict[str, RankScores]:
    return {organ: RankScores.of(each) for organ, each in ranks.groupby("organ")["rank"]}
