"""The driver's view of a run: the latest record of each candidate, and what follows from them."""

from collections import Counter
from collections.abc import Callable, Sequence

from selector.decision import Rule, decide
from selector.job import Halt, Job
from selector.records import Candidate
from selector.workbench import Report
from trainers.errors import RunFailed
from trainers.terminal import say

LIVES = 3
"""A candidate whose worker dies this often, with no epoch finished in between, is taken to be the cause."""

Listener = Callable[[Report], None]


class Ledger:
    def __init__(self, job: Job, rule: Rule) -> None:
        self.job, self.rule = job, rule
        self.listeners: list[Listener] = []
        self.records = {each.name: job.store.latest(each) for each in job.candidates}
        self.decision = decide(self.candidates, rule)
        self._deaths: Counter[str] = Counter()

    @property
    def candidates(self) -> list[Candidate]:
        """One for each depth, shallowest first."""
        return [each for each in self.records.values() if each.search_trial is None]

    @property
    def searched(self) -> Sequence[Candidate]:
        return sorted(
            (each for each in self.records.values() if each.search_trial), key=lambda each: each.name
        )

    def at_depth(self, depth: int) -> Candidate:
        return next(each for each in self.candidates if each.depth == depth)

    def take(self, report: Report | Halt) -> None:
        if isinstance(report, Halt):
            raise RunFailed(f"The run had to stop: {report.cause.rstrip('.')}.")
        if isinstance(report, Candidate):
            if report == self.records.get(report.name):
                return
            self.records[report.name] = report
            self._deaths[report.name] = 0
            self.decision = decide(self.candidates, self.rule)
        for listener in self.listeners:
            listener(report)

    def catch_up(self, candidate: Candidate) -> None:
        """Take what the store has and no worker has reported."""
        self.take(self.job.standing(candidate))

    def worker_died(self, candidate: Candidate, cause: str, nodes_lost: int) -> None:
        """Each node that the cluster has lost excuses one death: a reclaimed spot instance is no one's fault."""
        self.catch_up(candidate)
        self._deaths[candidate.name] += 1
        say(f"{candidate.name} lost its worker: {cause}", "yellow")
        if (deaths := self._deaths[candidate.name]) < LIVES + nodes_lost:
            return
        why = f"worker died {deaths} times in a row. {cause}"
        # One that has trained before is not to blame, and failing it would throw that training away.
        has_trained = len(self.records.get(candidate.name, candidate).epochs) > 1
        self.take(
            Halt(cause=f"{candidate.name}'s {why}") if has_trained else self.job.fail(candidate, f"Its {why}")
        )
