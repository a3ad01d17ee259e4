"""Who trains next, and who is champion: a pure function of what the candidates have recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from selector.elbows import MIN_SLOPE, common_elbow
from selector.ranking import rank
from selector.records import Candidate
from selector.safety_net import NOISE_MULTIPLE, next_depths


@dataclass(frozen=True)
class Rule:
    winners: int = 2
    strict: bool = False
    shared_probe: bool = False
    audit: bool = False
    """Train the losers too, once the champion is chosen without them."""
    chance: float = 0.0
    min_slope: float = MIN_SLOPE
    noise_multiple: float = NOISE_MULTIPLE


@dataclass(frozen=True)
class Round:
    kind: Literal["probe", "elbow", "replacement", "safety net", "audit"]
    depths: tuple[int, ...]
    why: str = ""


@dataclass(frozen=True)
class Decision:
    rounds: tuple[Round, ...]
    waiting_for: tuple[int, ...]
    """The depths of the last round that have work left. Empty once all is decided."""
    elbow: float | None = None
    ranking: tuple[int, ...] = ()
    champion: int | None = None

    @property
    def sent_on(self) -> tuple[int, ...]:
        return tuple(
            depth for each in self.rounds if each.kind not in ("probe", "audit") for depth in each.depths
        )

    def score(self, depth: int) -> float | None:
        """One over the elbow's rank: 1 for its first choice, 1/2 for its second."""
        return 1 / (self.ranking.index(depth) + 1) if depth in self.ranking else None


def decide(candidates: Sequence[Candidate], rule: Rule) -> Decision:
    """`candidates` is shallowest first. Results beyond the rounds so far are never read."""
    probing = _probe_round(candidates, rule)
    unprobed = [each.depth for each in candidates if each.probe is None and each.failure is None]
    if waiting_for := tuple(depth for depth in probing.depths if depth in unprobed):
        return Decision((probing,), waiting_for)

    elbow = common_elbow([each.probe.curve for each in candidates if each.probe], rule.min_slope)
    ranked = rank([each for each in candidates if each.probe], elbow)
    ranking = tuple(each.depth for each in ranked)
    rounds = [probing, Round("elbow", ranking[: rule.winners])]
    while True:
        sent_on = {depth for each in rounds[1:] for depth in each.depths}
        alive = [each for each in candidates if each.depth in sent_on and each.failure is None]
        if waiting_for := tuple(each.depth for each in alive if not each.trained):
            return Decision(tuple(rounds), waiting_for, elbow, ranking)
        following = _next_round(alive, [each for each in ranked if each.depth not in sent_on], rule)
        if not following.depths:
            break
        rounds.append(following)

    losers = [each for each in ranked if each.depth not in sent_on] if rule.audit else []
    if losers:
        rounds.append(Round("audit", tuple(each.depth for each in losers)))
    waiting_for = tuple(each.depth for each in losers if not each.finished)
    return Decision(
        tuple(rounds), waiting_for, elbow, ranking, best_on_validation(alive).depth if alive else None
    )


def best_on_validation(candidates: Sequence[Candidate]) -> Candidate:
    """Of equally accurate candidates the shallowest wins, and of equally deep ones the first."""
    return max(candidates, key=lambda candidate: (candidate.best.validation.accuracy, -candidate.depth))


def _probe_round(candidates: Sequence[Candidate], rule: Rule) -> Round:
    if not rule.shared_probe:
        return Round("probe", tuple(each.depth for each in candidates))
    # If the deepest network crashes, the next deepest carries the shared probe.
    return Round("probe", tuple(each.depth for each in candidates if each.probe or each.failure is None)[-1:])


def _next_round(trained: list[Candidate], untrained_by_rank: list[Candidate], rule: Rule) -> Round:
    if len(trained) < rule.winners:
        stand_ins = untrained_by_rank[: rule.winners - len(trained)]
        return Round("replacement", tuple(each.depth for each in stand_ins), "a winner failed")
    waiting = sorted(untrained_by_rank, key=lambda candidate: candidate.depth)
    calls = [] if rule.strict else next_depths(trained, waiting, rule.chance, rule.noise_multiple)
    return Round("safety net", tuple(call.depth for call in calls), " and ".join(call.why for call in calls))
