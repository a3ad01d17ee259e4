"""An estimate of the time that a run has left, from the pace of the trials so far."""

import statistics
from collections.abc import Sequence

from selector.ledger import Ledger
from selector.ranking import rank
from selector.records import Candidate
from selector.tuning.capacity import Capacity
from selector.workbench import Progress

USUAL_ELBOW = 26
"""Stands in until the probes are done."""
VALIDATION_OVERHEAD = 1.08


class TimeLeft:
    def __init__(self, ledger: Ledger, capacity: Capacity) -> None:
        self._ledger, self._capacity = ledger, capacity
        self._epochs_done: dict[str, float] = {}
        self._speeds: dict[int, float] = {}
        """By depth: multiply-adds of an image, times epochs a second, on one CPU or one GPU."""

    def hear(self, progress: Progress) -> None:
        candidate = self._ledger.records[progress.name]
        current = self._ledger.decision.rounds[-1]
        slot = self._capacity.slot(len(current.depths), current.kind == "probe")
        self._epochs_done[progress.name] = progress.epochs_done
        speed = candidate.multiply_adds * progress.epochs_per_second / slot.power
        self._speeds[candidate.depth] = (self._speeds.get(candidate.depth, speed) + speed) / 2

    def seconds(self) -> float | None:
        """None before any trial has reported. The safety net may add to it."""
        if not self._speeds:
            return None
        ledger, settings = self._ledger, self._ledger.job.settings
        current = ledger.decision.rounds[-1]
        waiting = [ledger.at_depth(depth) for depth in ledger.decision.waiting_for]
        ranked = rank(ledger.candidates, ledger.decision.elbow or USUAL_ELBOW)
        winners, losers = ranked[: settings.winners], ranked[settings.winners :]
        if current.kind == "probe":
            total = self._round(waiting, len(current.depths), 1) + self._round(
                winners, len(winners), settings.last_epoch
            )
        else:
            total = self._round(waiting, len(current.depths), settings.last_epoch)
        if ledger.rule.audit and current.kind != "audit":
            total += self._round(losers, len(losers), settings.last_epoch)
        unstarted = [winners[0].as_probed().changed(search_trial="next")] * (
            settings.search_trials - len(ledger.searched)
        )
        searches = [each for each in ledger.searched if not each.finished] + unstarted
        return total + self._round(searches, len(searches), settings.last_epoch)

    def _round(self, candidates: Sequence[Candidate], trials: int, epochs: int) -> float:
        if not candidates:
            return 0
        slot = self._capacity.slot(trials)
        typical = statistics.median(self._speeds.values())
        durations = [
            max(0, epochs - max(self._epochs_done.get(each.name, 0), len(each.epochs)))
            * each.multiply_adds
            / (self._speeds.get(each.depth, typical) * slot.power)
            for each in candidates
        ]
        return VALIDATION_OVERHEAD * max(*durations, sum(durations) / self._capacity.room_for(slot))


def in_words(seconds: float) -> str:
    for unit, length, from_count in (("days", 86400, 2), ("hours", 3600, 1.5), ("minutes", 60, 1.5)):
        if seconds >= from_count * length:
            return f"about {seconds / length:.0f} {unit}"
    return "about a minute" if seconds > 45 else "under a minute"
