"""A finished run as the user sees it: a table and a verdict, or JSON."""

import json
from typing import Self

import click
from rich import box
from rich.table import Column, Table

from deploy.finished import FinishedRun
from deploy.tracking.registry import Registration
from selector.candidates import LeftOut
from selector.outcome import Outcome, Status, own_elbow, reported, status
from selector.records import Candidate, Record, Review
from selector.verdict import verdict
from trainers.terminal import results
from trainers.wording import SYNTHETIC, cell_text


class Row(Record):
    depth: int
    layers: int
    parameters: int
    elbow: int | None
    score: float | None
    status: Status
    epochs: int
    validation_accuracy: float | None
    validation_macro_f1: float | None
    test_accuracy: float | None
    """In an audit only."""

    @classmethod
    def of(cls, candidate: Candidate, outcome: Outcome) -> Self:
        validation = candidate.best.validation if candidate.epochs else None
        return cls(
            **candidate.model_dump(include={"depth", "layers", "parameters"}),
            elbow=own_elbow(candidate),
            score=outcome.decision.score(candidate.depth),
            status=status(candidate),
            epochs=candidate.epochs[-1].number if candidate.epochs else 0,
            validation_accuracy=validation.accuracy if validation else None,
            validation_macro_f1=validation.macro_f1 if validation else None,
            test_accuracy=candidate.test.accuracy if candidate.test and outcome.rule.audit else None,
        )


class Audit(Record):
    regret: float
    sweep_depth: int
    compute_saved: float


class Summary(Record):
    run_id: str
    model_uri: str
    synthetic: bool
    depth: int
    test_accuracy: float
    test_macro_f1: float
    elbow: float | None
    elbow_interval: tuple[float | None, float | None]
    candidates: list[Row]
    left_out: tuple[LeftOut, ...]
    review: Review
    registry: Registration | None
    verdict: list[str]
    seconds: dict[str, float]
    audit: Audit | None

    @classmethod
    def of(
        cls,
        finished: FinishedRun,
        run_id: str,
        model_uri: str,
        seconds: dict[str, float],
        registry: Registration | None = None,
    ) -> Self:
        outcome, plan, dataset = finished.outcome, finished.plan, finished.material.dataset
        test, synthetic = reported(outcome.champion), dataset.census.synthetic
        words = verdict(outcome, len(dataset.photos("test")))
        words += [f"Depth {each.depth} was left out: {each.reason}." for each in plan.left_out]
        words += finished.material.notes()
        words += [SYNTHETIC] * synthetic
        words += [registry.note] if registry else []
        audit = None
        if plan.audit:
            saved = 1 - outcome.selector_compute / outcome.sweep_compute
            audit = Audit(regret=outcome.regret, sweep_depth=outcome.sweep_choice.depth, compute_saved=saved)
        return cls(
            run_id=run_id,
            model_uri=model_uri,
            synthetic=synthetic,
            depth=outcome.champion.depth,
            test_accuracy=test.accuracy,
            test_macro_f1=test.macro_f1,
            elbow=outcome.decision.elbow,
            elbow_interval=(outcome.interval.low, outcome.interval.high),
            candidates=[Row.of(each, outcome) for each in outcome.candidates],
            left_out=plan.left_out,
            review=outcome.review,
            registry=registry,
            verdict=words,
            seconds=seconds,
            audit=audit,
        )

    def as_json(self) -> str:
        fields = self.model_dump(mode="json")
        audit = fields.pop("audit") or {}
        return json.dumps(fields | audit, indent=2)


def show(summary: Summary, as_json: bool) -> None:
    if as_json:
        click.echo(summary.as_json())
        return
    results.print(_table(summary))
    for number, paragraph in enumerate(summary.verdict):
        results.print(paragraph, style=None if number else "bold", width=100, end="\n\n")
    results.print(
        f"Run    {summary.run_id}\nModel  {summary.model_uri}\nSee it with: cutcurve ui", soft_wrap=True
    )


def _table(summary: Summary) -> Table:
    numbers = ["depth", "layers", "parameters", "elbow", "score", "epochs", "validation"] + ["test"] * bool(
        summary.audit
    )
    table = Table(
        *(Column(name, justify="right") for name in numbers),
        "status",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    for row in summary.candidates:
        won = row.depth == summary.depth
        cells = [
            str(row.depth),
            str(row.layers),
            f"{row.parameters:,}",
            cell_text(row.elbow, "d"),
            cell_text(row.score, ".2f"),
        ]
        cells += [
            str(row.epochs),
            cell_text(row.validation_accuracy, ".1%"),
            cell_text(row.test_accuracy, ".1%"),
        ]
        table.add_row(
            *cells[: len(numbers)], "champion" if won else row.status, style="bold" if won else None
        )
    return table
