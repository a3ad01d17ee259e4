"""A dataset's census for people: on the terminal, and as files."""

from functools import partial
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.table import Column, Table

from trainers.data.findings import class_counts
from trainers.data.prepared import Dataset
from trainers.spreadsheets import write_csv
from trainers.terminal import console, say
from trainers.wording import counted, printable

MANIFEST, SKIPPED, DUPLICATES = "manifest.csv", "skipped.csv", "duplicates.csv"
CENSUS, CONTACT_SHEET = "census.json", "contact_sheet.png"
REPORT_FILES = (MANIFEST, SKIPPED, DUPLICATES, CENSUS, CONTACT_SHEET)
MOST_CLASSES, MOST_FILES = 40, 20


def show_census(dataset: Dataset, out: Console = console, by_class: bool = True) -> None:
    """Long lists are cut short; `write_census` has them whole."""
    census, line = dataset.census, partial(say, on=out)

    def section(title: str, items: list[str], file: str) -> None:
        if items:
            line(title, "yellow")
            for item in items[:MOST_FILES]:
                line(f"  {item}")
            if len(items) > MOST_FILES:
                line(f"  and {len(items) - MOST_FILES:,} more, in {file}")

    splits = ", ".join(f"{count:,} {split}" for split, count in census.splits.items())
    line(f"{census.name}: {census.images:,} photos in {len(census.classes):,} classes ({splits})", "bold")
    if by_class:
        out.print(_counts_table(class_counts(dataset.manifest)))
    skipped = [f"{file.path}: {file.reason}" for file in census.skipped]
    section(f"Skipped {counted(len(skipped), 'file')}:", skipped, SKIPPED)
    section("Identical images:", [" = ".join(paths) for paths in census.duplicates], DUPLICATES)
    for note in census.notes:
        line(f"• {note}")


def write_census(dataset: Dataset, folder: Path) -> None:
    """manifest.csv, skipped.csv, duplicates.csv, census.json and the contact sheet."""
    # Matplotlib is slow to import, and a repeated `check` draws nothing.
    from selector.figures.contact_sheet import draw_contact_sheet

    census = dataset.census
    write_manifest(dataset, folder / MANIFEST)
    skipped = pd.DataFrame([(file.path, file.reason) for file in census.skipped], columns=["path", "reason"])
    write_csv(skipped, folder / SKIPPED)
    sets = {path: number for number, paths in enumerate(census.duplicates, start=1) for path in paths}
    copies = dataset.manifest[dataset.manifest["path"].isin(sets)]
    copies = copies.assign(set=copies["path"].map(sets)).sort_values(["set", "path"])
    write_csv(copies[["set", "path", "label", "split"]], folder / DUPLICATES)
    (folder / CENSUS).write_text(census.model_dump_json(indent=2), encoding="utf-8")
    draw_contact_sheet(dataset, folder / CONTACT_SHEET)


def write_manifest(dataset: Dataset, path: Path) -> None:
    write_csv(dataset.manifest.drop(columns=["look", "row"]), path)


def _counts_table(counts: pd.DataFrame) -> Table:
    counts = counts.assign(all=counts.sum(axis=1))
    numbers = (Column(name, justify="right", no_wrap=True) for name in counts.columns)
    table = Table(Column("class", overflow="fold"), *numbers, box=None, header_style="dim")
    for label, row in counts.head(MOST_CLASSES).iterrows():
        table.add_row(printable(label), *(f"{count:,}" for count in row))
    if len(rest := counts.iloc[MOST_CLASSES:]):
        table.add_row(
            counted(len(rest), "more class", "more classes"), *(f"{count:,}" for count in rest.sum())
        )
    return table
