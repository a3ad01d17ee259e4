"""The public datasets that are known by name: found in the data root, or else downloaded."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import requests

from trainers.data.cache import Entry
from trainers.data.sources.archive_formats import DAMAGE, members
from trainers.data.sources.archives import ARCHIVE_SUFFIX, DamagedArchive, unpack
from trainers.data.sources.downloading import BrokenDownload, Remote, download
from trainers.data.sources.dryad import TOKEN_VARIABLE, dryad_archive, dryad_token
from trainers.data.sources.weedling import is_weedling
from trainers.errors import UserError
from trainers.s3 import S3Store, check_access


@dataclass(frozen=True)
class NamedSet:
    """Its original archive or folder is known by one of `aliases`, or by the names of the files in it."""

    name: str
    images: int
    classes: int
    suffix: str
    url: str
    aliases: tuple[str, ...] = ()
    known_by_files: Callable[[list[str]], bool] | None = None
    dryad_doi: str | None = None

    @property
    def page(self) -> str:
        return f"https://doi.org/{self.dryad_doi.removeprefix('doi:')}" if self.dryad_doi else self.url


NAMED_SETS = {
    named.name: named
    for named in (
        NamedSet(
            "weedling",
            images=34_666,
            classes=8,
            known_by_files=is_weedling,
            suffix=".rar",
            url="https://datadryad.org",
            dryad_doi="doi:10.5061/dryad.gtht76hhz",
        ),
        NamedSet(
            "plantvillage",
            images=54_306,
            classes=38,
            aliases=("plantvillage-dataset", "plantvillage-dataset-master"),
            suffix=".zip",
            url="https://github.com/spMohanty/PlantVillage-Dataset/archive/refs/heads/master.zip",
        ),
        NamedSet(
            "seedlings",
            images=5_539,
            classes=12,
            aliases=("nonsegmentedv2", "plant-seedlings-classification"),
            suffix=".zip",
            url="https://vision.eng.au.dk/?download=/data/WeedData/NonsegmentedV2.zip",
        ),
    )
}


def find_in_data_root(named: NamedSet, root: str) -> str | None:
    """Its own name comes before an alias, and a folder before an archive."""
    if root.startswith("s3://"):
        check_access(root, write=False)
        children = S3Store(root).children()
    elif Path(root).is_dir():
        children = sorted(child.name for child in Path(root).iterdir())
    else:
        raise UserError(f"The data root, {root}, is not a folder. Check --data-root and CUTCURVE_DATA_ROOT.")
    by_name = (
        child
        for name in (named.name, *named.aliases)
        for child in children
        if ARCHIVE_SUFFIX.sub("", child).lower() == name
    )
    by_files = (child for child in children if _holds(Path(root, child), named))
    found = next(chain(by_name, by_files), None)
    return found and f"{root.rstrip('/')}/{found}"


def _holds(archive: Path, named: NamedSet) -> bool:
    if named.known_by_files and archive.suffix.lower() == named.suffix and archive.is_file():
        with suppress(*DAMAGE):
            return named.known_by_files([member.name for member in members(archive)])
    return False


def downloaded(named: NamedSet, root: str, limit_gb: float) -> Path:
    """The folder in the cache that holds the set. Only an archive that unpacks to its end gets there."""
    by_hand = f"Get it from {named.page} and save it as {root.rstrip('/')}/{named.name}{named.suffix}"

    def fetch(folder: Path) -> None:
        if named.dryad_doi and not dryad_token():
            raise UserError(
                f"{named.name} is not in {root}, and Dryad wants a token for downloads. {by_hand}, "
                f"or set {TOKEN_VARIABLE} to the API token of a Dryad account."
            )
        archive = folder / f".{named.name}{named.suffix}"
        try:
            download(_remote(named), archive)
            unpack(archive, folder, limit_gb)
        except requests.RequestException as error:
            raise UserError(f"Could not download {named.name}: {_cause(error, named)}. {by_hand}.") from None
        except DamagedArchive:
            raise UserError(f"What {named.url} sent is not a whole archive. {by_hand}.") from None
        archive.unlink()

    return Entry("sources", named.name, named.name).built(fetch)


def _remote(named: NamedSet) -> Remote:
    return dryad_archive(named.url, named.dryad_doi, named.suffix) if named.dryad_doi else Remote(named.url)


def _cause(error: requests.RequestException, named: NamedSet) -> str:
    if isinstance(error, BrokenDownload):
        return str(error)
    if not isinstance(error, requests.HTTPError) or error.response is None:
        # requests' own message can hold a signed address.
        return f"the connection failed or broke off ({type(error).__name__})"
    if named.dryad_doi and error.response.status_code in (401, 403):
        return f"Dryad refuses the token in {TOKEN_VARIABLE}, which may have expired"
    return f"the host answered {error.response.status_code} {error.response.reason}"
