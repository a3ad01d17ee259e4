"""A run file against a label table."""

from dataclasses import dataclass
from pathlib import Path

from trainers.data.settings import DataSettings
from trainers.data.sources.columns import HEADINGS, read_column
from trainers.data.sources.sheets import Sheet, heading
from trainers.data.sources.tables import open_table
from trainers.errors import UserError
from trainers.scoring.ranking import UNRANKED, RankScores
from trainers.scoring.run_files import as_name, read_run_file
from trainers.wording import counted, some_of


@dataclass(frozen=True)
class RunScore:
    scores: RankScores
    unanswered: list[str]
    """Observations that the run file lacks. Each counts as 0."""
    unknown: list[str]
    """Observations that the table lacks. They do not count."""
    notes: list[str]


def score_run_file(run_file: Path, table: Path, settings: DataSettings) -> RunScore:
    sheet = open_table(table, settings)
    if not settings.label_column and "species" in map(heading, sheet.header):
        settings = settings.model_copy(update={"label_column": "species"})
    truth, lone_photos, unused = _read_truth(sheet, settings)
    run = read_run_file(run_file, lone_photos | truth)
    # `evaluate` and `predict` answer a photo of no observation under its path.
    truth = {path: label for path, label in lone_photos.items() if path in run.ranks} | truth
    unused += len(lone_photos.keys() - truth.keys())
    if not truth:
        raise UserError(
            f"No row of {table} has both an observation and a species. Its header is: {', '.join(sheet.header)}. "
            "Name the columns with --observation-column and --label-column."
        )
    unanswered = [name for name in truth if name not in run.ranks]
    unknown = [name for name in run.ranks if name not in truth]
    notes = [
        f"{words}: {counted(len(names), 'observation')} ({some_of(names, 3)})."
        for words, names in (("Not answered, so counted as 0", unanswered), (f"Not in {table.name}", unknown))
        if names
    ]
    if unused:
        notes.append(
            f"Left out of {table.name}, for want of an observation or species: {counted(unused, 'row')}."
        )
    if run.classes and run.classes.isdisjoint(truth.values()):
        notes.append(
            f"No class of the run file, such as {min(run.classes)}, is one of the table's, such as "
            f"{min(truth.values())}. If another column has those, name it with --label-column."
        )
    return RunScore(
        RankScores.of([run.ranks.get(name, UNRANKED) for name in truth]), unanswered, unknown, notes
    )


def _read_truth(sheet: Sheet, settings: DataSettings) -> tuple[dict[str, str], dict[str, str], int]:
    """The species of each observation, that of each photo without one, and how many rows say neither."""
    truth, lone_photos, unused = dict[str, str](), dict[str, str](), 0
    at = next((at for at, name in enumerate(sheet.header) if heading(name) in HEADINGS["file"].split()), None)
    columns = (map(as_name, read_column(sheet, role, settings)) for role in ("observation", "label"))
    for (number, row), observation, label in zip(sheet.rows.items(), *columns, strict=True):
        if label and observation:
            if truth.setdefault(observation, label) != label:
                raise UserError(
                    f"Observation {observation} is {truth[observation]}, but {label} in row {number} of "
                    f"{sheet.path}. Give each observation one species."
                )
        elif label and at is not None and row[at]:
            lone_photos[as_name(row[at])] = label
        else:
            unused += 1
    return truth, lone_photos, unused
