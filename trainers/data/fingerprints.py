"""The hash of each file's content, read again only when the file has changed."""

import hashlib
import os
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from trainers.data.cache import Entry, key_of
from trainers.data.parallel import map_in_threads
from trainers.store import replacing

# A file that is this young could change again without its times showing it.
CLOCK_TICK_NS = 2 * 10**9


class Fingerprint(NamedTuple):
    stamp: str = ""
    content: str = ""
    problem: str = ""


def stamp_of(status: os.stat_result) -> str:
    """Includes the change time, which tools that preserve the modification time cannot set."""
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def fingerprint_files(root: Path, paths: list[str], origin: str) -> pd.DataFrame:
    """One Fingerprint for each path."""
    with Entry("fingerprints", key_of(origin), origin).updating() as folder:
        record = folder / "contents.parquet"
        known = pd.read_parquet(record)["content"].to_dict() if record.exists() else {}
        settled_before = time.time_ns() - CLOCK_TICK_NS
        settled: dict[str, str] = {}

        def fingerprint(path: str) -> Fingerprint:
            try:
                status = (root / path).stat()
                stamp = stamp_of(status)
                # Some network file systems give every file the same inode and times.
                key = f"{path} {stamp}"
                content = known.get(key) or _hash_content(root / path)
            except FileNotFoundError:
                return Fingerprint(problem="missing")
            except OSError as error:
                return Fingerprint(problem=error.strerror or str(error))
            if status.st_ctime_ns < settled_before:
                settled[key] = content
            return Fingerprint(stamp, content)

        fingerprints = map_in_threads(fingerprint, paths, "Reading")
        if settled != known:
            with replacing(record) as partial:
                pd.Series(settled, dtype=str).to_frame("content").to_parquet(partial)
    return pd.DataFrame(fingerprints, columns=Fingerprint._fields)


def _hash_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
