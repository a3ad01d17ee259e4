"""The order of the candidates, from the elbow alone."""

from collections.abc import Sequence

from selector.records import Candidate


def rank(candidates: Sequence[Candidate], elbow: float | None) -> list[Candidate]:
    """First the shallowest that reaches the elbow, then the deepest that does not, then by distance from it."""
    by_depth = sorted(candidates, key=lambda candidate: candidate.depth)
    if elbow is None:
        return by_depth[::-1]
    reaching = [candidate for candidate in by_depth if candidate.layers >= elbow]
    short = [candidate for candidate in by_depth if candidate.layers < elbow]
    others = sorted(short[:-1] + reaching[1:], key=lambda candidate: abs(candidate.layers - elbow))
    return reaching[:1] + short[-1:] + others
