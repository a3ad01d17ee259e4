"""What a finished run found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

from selector.decision import Decision, Rule, best_on_validation
from selector.elbows import Interval, elbow, elbow_interval
from selector.records import Candidate, Review, Scores

Status = Literal["trained", "stopped", "failed"]


@dataclass(frozen=True)
class Outcome:
    candidates: Sequence[Candidate]
    searched: Sequence[Candidate]
    rule: Rule
    decision: Decision

    def at_depth(self, depth: int | None) -> Candidate:
        return next(each for each in self.candidates if each.depth == depth)

    @cached_property
    def champion(self) -> Candidate:
        return best_on_validation(
            [self.at_depth(self.decision.champion), *(c for c in self.searched if c.trained)]
        )

    @property
    def review(self) -> Review:
        """The champion's."""
        return cast(Review, self.champion.review)

    @cached_property
    def interval(self) -> Interval:
        return elbow_interval(
            [each.probe.curves for each in self.candidates if each.probe], self.rule.min_slope
        )

    @property
    def untrained_curve(self) -> list[float] | None:
        return next((c.probe.untrained_curve for c in self.candidates[::-1] if c.probe), None)

    @property
    def sweep_choice(self) -> Candidate:
        """What validation picks when, as in an audit, every candidate is trained."""
        return best_on_validation([each for each in self.candidates if each.trained])

    @property
    def regret(self) -> float:
        return reported(self.sweep_choice).accuracy - reported(self.at_depth(self.decision.champion)).accuracy

    @property
    def selector_compute(self) -> float:
        """Every probe with its maps, and the training of those sent on."""
        trainings = (each.training_compute for each in self.candidates if each.depth in self.decision.sent_on)
        return sum(each.probe_compute for each in self.candidates) + sum(trainings)

    @property
    def sweep_compute(self) -> float:
        """Every candidate's epochs."""
        return sum(epoch.compute for each in self.candidates for epoch in each.epochs)


def reported(candidate: Candidate) -> Scores:
    if candidate.test is None:
        raise ValueError(f"{candidate.name} was not trained in full, so it has no test scores.")
    return candidate.test


def status(candidate: Candidate) -> Status:
    return "failed" if candidate.failure else "trained" if candidate.trained else "stopped"


def own_elbow(candidate: Candidate) -> int | None:
    return elbow(candidate.probe.curve) if candidate.probe else None
