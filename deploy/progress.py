"""A run's progress on the terminal: live bars, or plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.table import Column

from deploy.time_left import TimeLeft, in_words
from selector.decision import Round
from selector.ledger import Ledger
from selector.outcome import own_elbow
from selector.records import Candidate
from selector.verdict import depths_in_words
from selector.workbench import Notice, Progress, Report
from trainers.terminal import console, say

LONG_RUN_SECONDS = 3600
SECONDS_BETWEEN_LINES = 20
SHORTER = (
    "To shorten it, lower --image-size (half the side is a quarter of the time) or --epochs, "
    "give fewer --depths or --winners, {}, or run on a GPU."
)


class Narrator:
    def __init__(self, ledger: Ledger, time_left: TimeLeft) -> None:
        self._ledger, self._time_left = ledger, time_left
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", table_column=Column(min_width=9)),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[detail]}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._tasks: dict[str, bars.TaskID] = {}
        self._rounds_told = 0
        self._estimate_told = False
        self._last_line = time.monotonic()

    @contextmanager
    def showing(self) -> Iterator[None]:
        self._tell_rounds()
        with self._bars:
            yield

    def __call__(self, report: Report) -> None:
        if isinstance(report, Progress):
            self._advance(report)
        elif isinstance(report, Notice):
            say(f"{report.name}: {report.text}", "yellow")
        else:
            self._tell_record(report)
            self._tell_rounds()

    def _advance(self, report: Progress) -> None:
        self._time_left.hear(report)
        seconds = self._time_left.seconds() or 0
        if not self._estimate_told:
            self._estimate_told = True
            cheaper = (
                "lower --width" if self._ledger.job.settings.family.multi_scale else "use --probe shared"
            )
            advice = f" {SHORTER.format(cheaper)}" if seconds > LONG_RUN_SECONDS else ""
            say(f"Estimated time left: {in_words(seconds)}.{advice}", "bold")
        candidate = self._ledger.records[report.name]
        epochs = self._ledger.job.settings.last_epoch if candidate.probe else 1
        detail = (
            f"epoch {report.epochs_done:.1f} of {epochs}"
            if candidate.probe
            else f"probe {report.epochs_done:.0%}"
        )
        if len(candidate.epochs) > 1:
            last = candidate.epochs[-1]
            detail += f", validation {last.validation.accuracy:.1%}" + f" in the {last.stage} stage" * bool(
                last.stage
            )
        detail += f"; {in_words(seconds)} left in all"
        if report.name not in self._tasks:
            self._tasks[report.name] = self._bars.add_task(report.name, detail="")
        self._bars.update(self._tasks[report.name], completed=report.epochs_done, total=epochs, detail=detail)
        if not console.is_terminal and time.monotonic() > self._last_line + SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{report.name}: {detail}")

    def _tell_record(self, candidate: Candidate) -> None:
        if candidate.failure:
            say(f"{candidate.name} failed. {candidate.failure}", "red")
        elif candidate.trained:
            best = candidate.best
            say(
                f"{candidate.name} trained: {best.validation.accuracy:.1%} on validation, at epoch {best.number}"
            )
        elif (probe := candidate.probe) and len(candidate.epochs) == 1 and not candidate.search_trial:
            layer = own_elbow(candidate)
            early = (
                f" in {probe.steps} of {probe.steps_in_epoch} steps"
                if probe.steps < probe.steps_in_epoch
                else ""
            )
            say(
                f"{candidate.name} probed{early}: " + (f"elbow at layer {layer}" if layer else "no elbow yet")
            )
        else:
            return
        if candidate.name in self._tasks:
            self._bars.remove_task(self._tasks.pop(candidate.name))

    def _tell_rounds(self) -> None:
        rounds = self._ledger.decision.rounds
        for each in rounds[self._rounds_told :]:
            if each.depths:
                say(self._announcement(each), "bold")
        self._rounds_told = len(rounds)

    def _announcement(self, current: Round) -> str:
        depths = depths_in_words(current.depths)
        if current.kind == "probe":
            shared = self._ledger.rule.shared_probe
            return f"Probing every depth through {depths}" if shared else f"Probing {depths}"
        if len(self._ledger.candidates) == 1:
            return f"Training {depths}"
        elbow = self._ledger.decision.elbow
        reasons = {
            "elbow": f"the elbow is at layer {elbow:g}" if elbow else "no curve flattens",
            "audit": "for the audit",
        }
        return f"Training {depths}: {reasons.get(current.kind, current.why)}"
