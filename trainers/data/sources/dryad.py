"""Dryad lists a dataset's files to anyone, and gives their bytes for a token."""

import hashlib
import os
from typing import Any
from urllib.parse import quote, urljoin

import requests

from trainers.data.sources.downloading import TIMEOUT, BrokenDownload, Remote, retried

TOKEN_VARIABLE = "DRYAD_TOKEN"


def dryad_token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def dryad_archive(host: str, doi: str, suffix: str) -> Remote:
    """The largest file of that kind in the dataset's latest version."""
    dataset = _get(urljoin(host, f"/api/v2/datasets/{quote(doi, safe='')}"))
    try:
        listed = _get(urljoin(host, dataset["_links"]["stash:version"]["href"] + "/files"))
        files = [file for file in listed["_embedded"]["stash:files"] if file["path"].lower().endswith(suffix)]
        file = max(files, key=lambda file: file["size"])
        url = urljoin(host, file["_links"]["stash:download"]["href"])
    except (KeyError, ValueError) as error:
        raise BrokenDownload(f"Dryad lists no {suffix} file for {doi}") from error
    algorithm = (file.get("digestType") or "").replace("-", "").lower()
    checksum = (algorithm, file["digest"].lower()) if algorithm in hashlib.algorithms_guaranteed else None
    # requests drops the header when Dryad redirects to its storage host.
    return Remote(url, file["size"], checksum, {"Authorization": f"Bearer {dryad_token()}"})


@retried
def _get(url: str) -> Any:
    response = requests.get(url, timeout=TIMEOUT)
    response.raise_for_status()
    return response.json()
