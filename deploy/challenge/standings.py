"""A challenge's scores: as a record, as rows and on the terminal."""

from dataclasses import asdict

import click
from rich import box
from rich.table import Column, Table

from selector.records import Record
from trainers.scoring.ranking import Ranked
from trainers.terminal import results


class Entry(Record):
    run: int
    title: str
    model_uris: list[str]
    by_image: Ranked
    by_observation: Ranked


class Standings(Record):
    """On the test split of the trusted set."""

    run_id: str
    runs: list[Entry]


def score_rows(entry: Entry) -> list[dict[str, object]]:
    return [
        {"run": entry.run, "title": entry.title, "by": level, "organ": organ, **asdict(scores)}
        for level, ranked in (("image", entry.by_image), ("observation", entry.by_observation))
        for organ, scores in (("", ranked.overall), *ranked.by_organ.items())
    ]


def show_standings(standings: Standings, as_json: bool) -> None:
    if as_json:
        click.echo(standings.model_dump_json(indent=2))
        return
    headings = (
        f"{level}\n{score}" for level in ("photo", "observation") for score in ("top-1", "top-5", "MRR")
    )
    table = Table(
        "run",
        "",
        *(Column(each, justify="right") for each in headings),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    for entry in standings.runs:
        levels = (entry.by_image.overall, entry.by_observation.overall)
        cells = (
            cell for each in levels for cell in (f"{each.top1:.1%}", f"{each.top5:.1%}", f"{each.mrr:.3f}")
        )
        table.add_row(str(entry.run), entry.title, *cells)
    first = standings.runs[0]
    results.print(table)
    results.print(
        f"On {first.by_image.overall.count:,} trusted test photos, of {first.by_observation.overall.count:,} "
        f"observations. The run files and the scores by organ are in run {standings.run_id}."
    )
