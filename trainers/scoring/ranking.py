"""Where the true class stands among the answers: top-1, top-5 and mean reciprocal rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

UNRANKED = np.inf
"""The rank of a truth that is not among the answers. It counts as 0 in every score."""


@dataclass(frozen=True)
class RankScores:
    count: int
    top1: float
    top5: float
    mrr: float

    @classmethod
    def of(cls, ranks: ArrayLike) -> Self:
        ranks = np.asarray(ranks, float)
        return cls(len(ranks), *(float(each.mean()) for each in (ranks <= 1, ranks <= 5, 1 / ranks)))


@dataclass(frozen=True)
class Ranked:
    overall: RankScores
    by_organ: dict[str, RankScores]
    """Each from the photos of that organ alone."""


def rank_of(truth: int, probabilities: np.ndarray) -> int:
    """From 1. In a tie the truth comes last, so that a model gains nothing by not deciding."""
    return len(probabilities) - int(np.count_nonzero(probabilities < probabilities[truth]))


def likeliest(probabilities: np.ndarray, count: int) -> np.ndarray:
    """The numbers of that many classes, best first. Equals keep the order of their numbers."""
    count = min(count, len(probabilities))
    contenders = np.flatnonzero(~(probabilities < np.partition(probabilities, -count)[-count]))
    return contenders[np.argsort(-probabilities[contenders], kind="stable")[:count]]
