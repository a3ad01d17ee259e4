"""The files in an archive, the same way for every format."""

import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from trainers.errors import UserError

# zipfile raises RuntimeError for a password or an unknown method; gzip and bz2 raise OSError.
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


class Member(NamedTuple):
    name: str
    size: int
    blocks: Callable[[], Iterable[bytes]]


def members(archive: Path) -> Iterator[Member]:
    if archive.suffix.lower() == ".zip":
        return _zip_members(archive)
    if archive.suffix.lower() in (".rar", ".7z"):
        return _libarchive_members(archive)
    return _tar_members(archive)


def _blocks(opened: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    with opened() as stream:
        yield from iter(partial(stream.read, 2**20), b"")


def _zip_members(path: Path) -> Iterator[Member]:
    try:
        # macOS and Linux write UTF-8 names without saying so.
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise UserError(
            f"The names in {path} are not UTF-8, and a zip does not say what else they are. "
            "Unpack it yourself and give the folder."
        ) from None
    with archive:
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                yield Member(
                    member.filename, member.file_size, partial(_blocks, partial(archive.open, member))
                )


def _tar_members(path: Path) -> Iterator[Member]:
    with tarfile.open(path) as archive:

        def opened(member: tarfile.TarInfo) -> IO[bytes]:
            """A link gives the member that it points to, and is empty if that is not in the archive."""
            try:
                return archive.extractfile(member) or io.BytesIO()
            except KeyError:
                return io.BytesIO()

        for member in archive:
            if not member.isdir():
                size = member.size if member.isfile() else opened(member).seek(0, io.SEEK_END)
                yield Member(member.name, size, partial(_blocks, partial(opened, member)))
        # tarfile takes a missing or damaged header for the end, where a whole archive has a block of zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it ends before its end mark")


def _libarchive_members(path: Path) -> Iterator[Member]:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError) as error:
        raise UserError(
            f"Reading {path.name} needs the system library libarchive: `apt install libarchive13` on Debian and "
            "Ubuntu, `dnf install libarchive` on Fedora, `brew install libarchive` on macOS."
        ) from error

    @contextmanager
    def as_damage() -> Iterator[None]:
        try:
            yield
        except libarchive.ArchiveError as error:
            raise RuntimeError(error.msg or "it is damaged") from error

    def blocks(member: libarchive.ArchiveEntry) -> Iterator[bytes]:
        with as_damage():
            yield from member.get_blocks(2**16)

    with as_damage(), libarchive.file_reader(str(path)) as archive:
        for member in archive:
            if not member.isdir:
                yield Member(os.fsdecode(member.pathname), member.size or 0, partial(blocks, member))
