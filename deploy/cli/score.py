"""`cutcurve score`: a PlantCLEF run file against the truth."""

import json
from pathlib import Path

import click

from deploy.cli.model_options import data_options
from deploy.cli.options import TypedPath, json_option
from trainers.data.settings import DataSettings


@click.command()
@click.argument("run_file", type=TypedPath(readable=False))
@click.argument("truth", type=TypedPath(readable=False))
@data_options("sheet", "label_column", "observation_column")
@json_option
def score(run_file: Path, truth: Path, settings: DataSettings, as_json: bool) -> None:
    """Score a PlantCLEF run file: mean reciprocal rank, top-1 and top-5.

    RUN_FILE has lines of observation;class;probability;rank. TRUTH is a label table (CSV, TSV, xlsx) with
    `observation` and `species`. An observation with no correct answer, or none at all, counts as 0.
    """
    from trainers.scoring.truth import score_run_file
    from trainers.terminal import say
    from trainers.wording import counted

    result = score_run_file(run_file, truth, settings)
    for note in result.notes:
        say(note, "yellow")
    scores = result.scores
    if as_json:
        counts = {
            "observations": scores.count,
            "unanswered": len(result.unanswered),
            "unknown": len(result.unknown),
        }
        click.echo(json.dumps({"mrr": scores.mrr, "top1": scores.top1, "top5": scores.top5} | counts))
    else:
        click.echo(
            f"MRR {scores.mrr:.4f}, top-1 {scores.top1:.1%}, top-5 {scores.top5:.1%}, "
            f"over {counted(scores.count, 'observation')}."
        )
