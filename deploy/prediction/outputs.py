"""Predictions as a table, CSV or JSON. Each writer is a context that takes them one at a time."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

import click
import pandas as pd
from rich.cells import cell_len

from deploy.prediction.predicting import Prediction
from trainers.classifier import ModelCard
from trainers.scoring.ranking import likeliest
from trainers.spreadsheets import write_rows
from trainers.store import replacing
from trainers.wording import printable

CSV_HEADER = re.compile(r"(path|observation,photos),label,probability,unsure(,label_\d+,probability_\d+)*$")
CSV_CHUNK = 500
WIDEST_NAME, WIDEST_CLASS = 70, 40
"""Longer ones are shown whole, and push their row aside."""


class Choice(NamedTuple):
    label: str
    probability: float


@dataclass(frozen=True)
class Row:
    name: str
    paths: list[str]
    top: list[Choice]
    unsure: bool

    @classmethod
    def of(cls, prediction: Prediction, card: ModelCard, top_k: int) -> Self:
        shares = prediction.probabilities
        best = likeliest(shares, top_k)
        top = [Choice(card.classes[number], float(f"{shares[number]:.7g}")) for number in best]
        return cls(prediction.name, prediction.paths, top, bool(card.is_unsure(shares[best[0]])))


Writer = Callable[[Row], None]


@contextmanager
def as_table(names: Iterator[str], classes: Sequence[str], by_observation: bool) -> Iterator[Writer]:
    """Its widths are known beforehand, so that each row shows as soon as it is ready."""
    heading = "observation" if by_observation else "photo"
    left = min(WIDEST_NAME, max(len(heading), max(cell_len(printable(name)) for name in names)))
    middle = min(WIDEST_CLASS, max(map(cell_len, ["class", *classes])))
    header = [f"{heading:{left}}  {'class':{middle}}  probability"]

    def write(row: Row) -> None:
        if header:
            click.secho(header.pop(), dim=True)
        (label, probability), *others = row.top
        name, label = _padded(row.name, left), click.style(_padded(label, middle), bold=True)
        doubt = click.style("unsure", "yellow") if row.unsure else " " * len("unsure")
        rest = ", ".join(f"{printable(each.label)} {each.probability:.1%}" for each in others)
        click.echo(
            f"{name}  {label}  {probability:6.1%} {doubt}  {click.style(rest, dim=True) * bool(rest)}".rstrip()
        )

    yield write


@contextmanager
def as_json(by_observation: bool) -> Iterator[Writer]:
    opening = "["

    def write(row: Row) -> None:
        nonlocal opening
        subject = {"observation": row.name, "paths": row.paths} if by_observation else {}
        entry = {"path": row.paths[0], **row.top[0]._asdict(), "unsure": row.unsure}
        click.echo(
            f"{opening}\n{json.dumps(subject | entry | {'top': [each._asdict() for each in row.top]})}",
            nl=False,
        )
        opening = ","

    yield write
    click.echo("\n]" if opening == "," else "[]")


@contextmanager
def as_csv(file: TextIO, by_observation: bool) -> Iterator[Writer]:
    rows: list[dict[str, Any]] = []
    first = True

    def flush() -> None:
        nonlocal first
        write_rows(pd.DataFrame(rows), file, header=first)
        rows.clear()
        first = False

    def write(row: Row) -> None:
        name = row.name.encode(errors="backslashreplace").decode()
        cells: dict[str, Any] = (
            {"observation": name, "photos": len(row.paths)} if by_observation else {"path": name}
        )
        cells |= {**row.top[0]._asdict(), "unsure": row.unsure}
        for place, (label, probability) in enumerate(row.top[1:], start=2):
            cells |= {f"label_{place}": label, f"probability_{place}": probability}
        if len(rows) == CSV_CHUNK:
            flush()
        rows.append(cells)

    yield write
    flush()


@contextmanager
def as_csv_file(path: Path, by_observation: bool) -> Iterator[Writer]:
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8-sig", newline="") as file,  # Excel needs the mark.
        as_csv(file, by_observation) as write,
    ):
        yield write


def _padded(text: str, width: int) -> str:
    text = printable(text)
    return text + " " * (width - cell_len(text))
