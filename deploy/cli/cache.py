"""`cutcurve cache`: list and clear what is kept on this machine."""

import json
import shutil
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deploy.cli.options import json_option
from trainers.errors import UserError
from trainers.paths import kernels_folder, typed_path

if TYPE_CHECKING:
    from trainers.data.cache import Entry


@click.group()
def cache() -> None:
    """List or clear the downloads and decoded images kept in $CUTCURVE_CACHE."""


@cache.command("list")
@json_option
def list_cache(as_json: bool) -> None:
    """Show the space that each dataset takes."""
    from rich.filesize import decimal

    from trainers.data.cache import cache_root, entries

    seen: set[int] = set()
    sizes = {origin: _size(list(own), seen) for origin, own in groupby(entries(), lambda entry: entry.origin)}
    if as_json:
        datasets = [{"source": origin, "bytes": size} for origin, size in sizes.items()]
        click.echo(json.dumps({"folder": str(cache_root()), "datasets": datasets}))
        return
    for origin, size in sizes.items():
        click.echo(f"{decimal(size):>10}  {click.format_filename(origin)}")
    click.echo(f"{decimal(sum(sizes.values())):>10}  in all, in {cache_root()}")


@cache.command()
@click.argument("source", metavar="[DATASET]", required=False)
@click.option("--forget-splits", is_flag=True, help="Also forget which photo went to which split.")
def clear(source: str | None, forget_splits: bool) -> None:
    """Remove what is kept for DATASET, or for all. Your own files are never touched.

    The small record of each dataset's split stays, so that photos added later move no others.
    """
    from rich.filesize import decimal

    from trainers.data.cache import entries

    chosen = entries()
    if source is not None:
        origin = _origin_meant(source, {entry.origin for entry in chosen})
        chosen = [entry for entry in chosen if entry.origin == origin]
    else:
        shutil.rmtree(kernels_folder(), ignore_errors=True)
    freed = 0
    seen: set[int] = set()
    for entry in chosen:
        if entry.kind != "splits" or forget_splits:
            size = _size([entry], seen)
            if entry.remove():
                freed += size
            else:
                click.echo(
                    f"Left the {entry.kind} of {entry.origin}, which another run is writing.", err=True
                )
    click.echo(f"Removed {decimal(freed)}.")


def _origin_meant(source: str, origins: set[str]) -> str:
    """As `cache list` shows it, as a path from here, or by its name alone."""
    name = source.rstrip("/")
    exact = origins & {name} or origins & {str(typed_path(source).resolve())}
    meant = sorted(exact or (origin for origin in origins if name in (Path(origin).name, Path(origin).stem)))
    if not meant:
        raise UserError(f"Nothing is cached for {source}. `cutcurve cache list` shows what is.")
    if len(meant) > 1:
        raise UserError(f"{source} could be {' or '.join(meant)}. Give one of these.")
    return meant[0]


def _size(entries: list["Entry"], seen: set[int]) -> int:
    """A file with several links counts once, among all calls that share `seen`."""
    sizes = {status.st_ino: status.st_size for entry in entries for status in entry.files()}
    total = sum(size for inode, size in sizes.items() if inode not in seen)
    seen.update(sizes)
    return total
