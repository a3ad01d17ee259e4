"""`cutcurve check`: what training would be given, without training."""

import json
from pathlib import Path

import click

from deploy.cli.options import TypedPath, json_option, settings_options
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.paths import refuse_inside

MANIFEST_START = b"path,label,split,group,observation,organ,trusted,leaked,"


@click.command()
@click.argument("source", metavar="DATASET")
@click.option(
    "--manifest",
    type=TypedPath(dir_okay=False),
    help="Write each photo's path, label, split and group to this CSV file.",
)
@click.option(
    "--output",
    type=TypedPath(file_okay=False),
    help="Write the contact sheet and the full lists to this folder, not to the cache.",
)
@settings_options(DataSettings)
@json_option
def check(
    source: str, manifest: Path | None, output: Path | None, settings: DataSettings, as_json: bool
) -> None:
    """Show a dataset's classes, splits, skipped files and duplicates, without training.

    DATASET is a known name (demo, weedling, plantvillage, seedlings), a folder, an archive, a label table
    or an s3:// address.
    """
    from deploy.census import CONTACT_SHEET, MANIFEST, REPORT_FILES, show_census, write_census, write_manifest
    from trainers.data.cache import Entry
    from trainers.data.dataset import prepare_dataset
    from trainers.terminal import results, say

    if manifest:
        _refuse_to_overwrite(manifest)
    dataset = prepare_dataset(source, settings)
    census = dataset.census
    try:
        if output:
            refuse_inside(census.source, output)
            _refuse_to_overwrite(output / MANIFEST)
            if not (output / MANIFEST).exists():
                _refuse_to_replace([output / name for name in REPORT_FILES])
            write_census(dataset, output)
        else:
            report = Entry("reports", dataset.folder.name, census.source)
            output = report.built(lambda folder: write_census(dataset, folder))
        if manifest:
            write_manifest(dataset, manifest)
    except OSError as error:
        raise UserError(
            f"Cannot write {error.filename or 'the report'}: {error.strerror}. Choose another place."
        ) from error

    sheet = (output / CONTACT_SHEET).absolute()
    if as_json:
        click.echo(json.dumps(census.model_dump() | {"contact_sheet": str(sheet)}))
    else:
        show_census(dataset, results)
        say(f"Contact sheet, with the full lists beside it: {sheet}", on=results)


def _refuse_to_overwrite(manifest: Path) -> None:
    if manifest.is_file():
        with manifest.open("rb") as file:
            if not MANIFEST_START.startswith(file.read(len(MANIFEST_START))):
                raise UserError(f"{manifest} exists, and is not an earlier manifest. Choose another name.")


def _refuse_to_replace(files: list[Path]) -> None:
    if file := next(filter(Path.exists, files), None):
        raise UserError(f"{file} exists, and is not of an earlier report. Choose another --output.")
