"""A folder on disk or in S3, in which a file is whole or absent."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trainers.paths import typed_path

CONNECTIONS = 16
"""How many files to fetch from S3 at once."""


class Store(ABC):
    """Names are relative paths with forward slashes. Reading an absent one raises FileNotFoundError."""

    def __init__(self, uri: str) -> None:
        self.uri = uri.rstrip("/")

    def __truediv__(self, name: str) -> "Store":
        return type(self)(f"{self.uri}/{name}")

    @abstractmethod
    def names(self) -> list[str]:
        """Every file at any depth, sorted."""

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def write(self, name: str, content: bytes) -> None: ...

    @abstractmethod
    def download(self, name: str, target: Path) -> None: ...

    @abstractmethod
    def upload(self, name: str, source: Path) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> None: ...

    def discard_partial(self) -> None:  # noqa: B027
        """Remove what killed writers have left. In S3 they leave nothing."""


def open_store(uri: str) -> Store:
    if uri.startswith("s3://"):
        from trainers.s3 import S3Store

        return S3Store(uri)
    return DiskStore(str(typed_path(uri).absolute()))


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A hidden path to write to. It becomes `target` only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        partial = Path(folder) / ".file"
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)


class DiskStore(Store):
    def names(self) -> list[str]:
        root = Path(self.uri)
        return sorted(path.relative_to(root).as_posix() for path in root.rglob("[!.]*") if path.is_file())

    def read(self, name: str) -> bytes:
        return Path(self.uri, name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        with replacing(Path(self.uri, name)) as partial:
            partial.write_bytes(content)

    def download(self, name: str, target: Path) -> None:
        with replacing(target) as partial:
            shutil.copyfile(Path(self.uri, name), partial)

    def upload(self, name: str, source: Path) -> None:
        with replacing(Path(self.uri, name)) as partial:
            shutil.copyfile(source, partial)

    def delete(self, name: str) -> None:
        Path(self.uri, name).unlink(missing_ok=True)

    def discard_partial(self) -> None:
        for folder in Path(self.uri).glob(".partial-*"):
            shutil.rmtree(folder, ignore_errors=True)
