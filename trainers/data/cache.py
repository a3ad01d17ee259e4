"""This machine's cache: folders that are whole or absent, whatever kills or races their builder."""

import errno
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from rich.filesize import decimal

from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.terminal import say

Kind = Literal["sources", "fingerprints", "pixels", "datasets", "reports", "splits"]
MAKE_ROOM = "Make room (see `cutcurve cache list`), or set CUTCURVE_CACHE to a folder on a larger disk."
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
ORIGIN, PARTIAL = ".origin", ".partial"
# Raise it when a stored format, or what the decoder gives for a file, changes.
LAYOUT = "v1"


def cache_root() -> Path:
    return typed_path(os.environ.get("CUTCURVE_CACHE") or user_cache_path("cutcurve")).absolute()


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def require_space(size: int, purpose: str) -> None:
    free = shutil.disk_usage(cache_root()).free
    if size > free:
        raise UserError(
            f"{purpose} needs {decimal(size)} in {cache_root()}, where {decimal(free)} is free. {MAKE_ROOM}"
        )


@dataclass(frozen=True)
class Entry:
    """One folder of the cache. Its origin is the dataset that it was made for."""

    kind: Kind
    name: str
    origin: str

    @property
    def folder(self) -> Path:
        return cache_root() / LAYOUT / self.kind / self.name

    def built(self, build: Callable[[Path], object]) -> Path:
        """The folder, which never changes. If it is absent, `build` fills it under another name first."""
        if not self.folder.is_dir():
            with self._locked():
                if not self.folder.is_dir():
                    self._build(build)
        return self.folder

    @contextmanager
    def updating(self) -> Iterator[Path]:
        """The folder, for this process alone to change, one whole file at a time."""
        with self._locked():
            self._create(self.folder)
            yield self.folder

    def remove(self) -> bool:
        """False if another process is writing it."""
        try:
            with self._lock().acquire(blocking=False):
                shutil.rmtree(self._partial, ignore_errors=True)
                if self.folder.exists():
                    # Renamed first, so that a kill leaves no half folder under the whole one's name.
                    shutil.rmtree(self.folder.rename(self._partial))
        except Timeout:
            return False
        return True

    def files(self) -> Iterator[os.stat_result]:
        for top in (self.folder, self._partial):
            with suppress(FileNotFoundError):  # Another run may be renaming it.
                yield from (path.stat() for path in top.rglob("*") if path.is_file())

    @property
    def _partial(self) -> Path:
        return self.folder.with_name(self.name + PARTIAL)

    def _lock(self) -> FileLock:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder.with_name(f".{self.name}.lock"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            lock = self._lock()
            try:
                lock.acquire(timeout=2)
            except Timeout:
                say(f"Waiting for another run that is preparing {self.origin}")
                lock.acquire()
            try:
                yield
            finally:
                lock.release()
        except OSError as error:
            if error.errno in FULL_DISK:
                raise UserError(f"The disk of {cache_root()} is full. {MAKE_ROOM}") from error
            if not os.access(self.folder.parent, os.W_OK):
                raise UserError(
                    f"Cannot write to the cache, {cache_root()}: {error.strerror}. "
                    "Set CUTCURVE_CACHE to another folder."
                ) from error
            raise

    def _create(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / ORIGIN).write_bytes(os.fsencode(self.origin))

    def _build(self, build: Callable[[Path], object]) -> None:
        shutil.rmtree(self._partial, ignore_errors=True)
        try:
            self._create(self._partial)
            build(self._partial)
            for path in self._partial.iterdir():
                _flush(path)
            self._partial.rename(self.folder)
        finally:
            shutil.rmtree(self._partial, ignore_errors=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def entries(*kinds: Kind) -> list[Entry]:
    """Those of these kinds, or of all. What a killed builder left counts too."""
    found = {
        Entry(kind, marker.parent.name.removesuffix(PARTIAL), os.fsdecode(marker.read_bytes()))
        for kind in kinds or get_args(Kind)
        for marker in (cache_root() / LAYOUT / kind).glob(f"*/{ORIGIN}")
    }
    return sorted(found, key=lambda entry: (entry.origin, entry.kind, entry.name))
