"""The safety net: where validation says that the elbow was off, it calls in the next depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from selector.records import Candidate
from trainers.scoring.noise import standard_error

NOISE_MULTIPLE = 1.0
"""Standard errors by which a candidate must lead. Too low costs a training; too high costs accuracy."""
CHANCE_MULTIPLE = 3.0
"""Higher, since the best of many epochs is somewhat above chance by luck alone."""


@dataclass(frozen=True)
class Call:
    depth: int
    why: str


def next_depths(
    trained: Sequence[Candidate], waiting: Sequence[Candidate], chance: float, noise_multiple: float
) -> list[Call]:
    """Both lists are shallowest first. `chance` is the validation accuracy of guessing the commonest class."""
    deeper = [each.depth for each in waiting if each.depth > trained[-1].depth][:1]
    shallower = [each.depth for each in waiting if each.depth < trained[0].depth][-1:]
    if not any(_beats_chance(candidate, chance) for candidate in trained):
        return [Call(depth, "no candidate had done better than guessing") for depth in deeper]
    if len(trained) < 2:
        return []
    return [
        Call(
            depth,
            f"depth {edge.depth} beat depth {inner.depth} on validation by {100 * lead(edge, inner):.1f} points",
        )
        for edge, inner, beyond in ((trained[-1], trained[-2], deeper), (trained[0], trained[1], shallower))
        if clearly_beats(edge, inner, noise_multiple)
        for depth in beyond
    ]


def lead(first: Candidate, second: Candidate) -> float:
    return first.best.validation.accuracy - second.best.validation.accuracy


def clearly_beats(first: Candidate, second: Candidate, noise_multiple: float) -> bool:
    """McNemar's test, on the images that only one of the two got right, with its continuity correction."""
    ours, theirs = first.best.correct, second.best.correct
    won, lost = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    return won - lost - 1 > noise_multiple * math.sqrt(won + lost)


def _beats_chance(candidate: Candidate, chance: float) -> bool:
    error = standard_error(chance, len(candidate.best.marks))
    return candidate.best.validation.accuracy > chance + CHANCE_MULTIPLE * error
