"""A diagnosis as the user sees it on the terminal: a verdict for each model, or JSON."""

from typing import Self

import click

from selector.diagnosis.findings import Findings
from selector.records import Record
from trainers.terminal import results


class ModelSummary(Findings):
    model_uri: str
    verdict: list[str]
    notes: list[str]

    @classmethod
    def of(cls, findings: Findings, model_uri: str, notes: list[str]) -> Self:
        return cls(**dict(findings), model_uri=model_uri, verdict=findings.paragraphs, notes=notes)


class Summary(Record):
    run_id: str
    page: str
    synthetic: bool
    models: list[ModelSummary]


def show(summary: Summary, as_json: bool) -> None:
    if as_json:
        click.echo(summary.model_dump_json(indent=2))
        return
    for model in summary.models:
        results.print(f"\n{model.name}" + (f": {model.fit.verdict}" if model.fit else ""), style="bold")
        for paragraph in (*model.verdict, *model.notes):
            results.print(paragraph, width=100, end="\n\n")
    results.print(f"Run   {summary.run_id}\nPage  {summary.page}\nSee it with: cutcurve ui", soft_wrap=True)
