"""The decoded cache: one file of uint8 images, a row for each distinct content."""

import errno
import hashlib
import os
import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from trainers.data.cache import Entry, entries, key_of, require_space
from trainers.data.decoding import UnreadableImage, decode_image
from trainers.data.fingerprints import stamp_of
from trainers.data.framing import Framing
from trainers.data.parallel import map_in_threads
from trainers.errors import UserError
from trainers.terminal import say

PIXELS, INDEX = "pixels.u8", "index.parquet"


class PixelFile:
    """Rows are read on demand. Processes share them in the page cache, and none grows as with a map."""

    def __init__(self, path: Path, size: int) -> None:
        self.path, self.size = path, size
        self._row_bytes = size * size * 3
        # Held open, so that clearing the cache does not pull it from under a running trial.
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.shape = (os.fstat(self._descriptor).st_size // self._row_bytes, size, size, 3)

    def __reduce__(self) -> tuple[type, tuple[Path, int]]:
        return PixelFile, (self.path, self.size)

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray:
        images = np.empty((len(rows), *self.shape[1:]), np.uint8)
        for image, row in zip(images, rows.tolist(), strict=True):
            if os.preadv(self._descriptor, [image.data], row * self._row_bytes) != self._row_bytes:
                raise IndexError(f"{self.path} has no row {row}")
        return images


class Decoded(NamedTuple):
    """`look` is a hash of the pixels: equal for copies that decode to the same square."""

    look: str = ""
    problem: str = ""


class Reusable(NamedTuple):
    pixels: PixelFile
    row: int
    decoded: Decoded


def decode_files(root: Path, files: pd.DataFrame, framing: Framing, origin: str) -> tuple[Path, pd.DataFrame]:
    """The pixel file for `files` (path, stamp, content), and the row, look and problem of each content."""
    distinct = files.drop_duplicates("content").sort_values("content", ignore_index=True)
    entry = Entry("pixels", f"{key_of(distinct['content'].tolist())}-{framing.key}", origin)
    folder = entry.built(lambda partial: _build(partial, root, distinct, framing))
    return folder / PIXELS, pd.read_parquet(folder / INDEX)


def _build(folder: Path, root: Path, files: pd.DataFrame, framing: Framing) -> None:
    row_bytes = framing.side**2 * 3
    require_space(len(files) * row_bytes, f"Decoding {len(files):,} images at {framing}")
    paths, stamps, contents = (files[column].tolist() for column in ("path", "stamp", "content"))
    reusable = _decoded_before(files["content"], framing)
    if len(reusable) < len(files):
        say(f"Decoding {len(files) - len(reusable):,} images at {framing}")

    def fill(row: int) -> Decoded:
        if old := reusable.get(contents[row]):
            image, decoded = old.pixels[np.array([old.row])], old.decoded
        else:
            image, decoded = _decode(root / paths[row], stamps[row], framing)
        with (folder / PIXELS).open("r+b") as file:
            file.seek(row * row_bytes)
            file.write(image.data)
        return decoded

    (folder / PIXELS).touch()
    index = pd.DataFrame(map_in_threads(fill, range(len(files)), "Decoding"), columns=Decoded._fields)
    index.assign(content=files["content"], row=index.index).to_parquet(folder / INDEX)


def _decode(path: Path, stamp: str, framing: Framing) -> tuple[np.ndarray, Decoded]:
    try:
        image = decode_image(path, framing.side, framing.resize)
        decoded = Decoded(look=hashlib.sha256(image.data).hexdigest()[:32])
    except UnreadableImage as error:
        # A fault of the disk or the network must not be remembered as a fault of the content.
        if getattr(error.__cause__, "errno", None) not in (None, errno.EINVAL):
            raise UserError(f"{path} could be read a moment ago, but not now: {error}. Run again.") from None
        image, decoded = np.zeros((framing.side, framing.side, 3), np.uint8), Decoded(problem=str(error))
    if stamp_of(path.stat()) != stamp:
        raise UserError(f"{path} changed while it was being read. Run again when the copying is over.")
    return image, decoded


def _decoded_before(contents: pd.Series, framing: Framing) -> dict[str, Reusable]:
    """Rows of other pixel files, so that adding a photo to a set decodes that photo alone."""
    reusable: dict[str, Reusable] = {}
    for entry in entries("pixels"):
        if entry.name.endswith(f"-{framing.key}") and entry.folder.is_dir():
            index = pd.read_parquet(entry.folder / INDEX)
            index = index[index["content"].isin(contents)]
            if len(index):
                pixels = PixelFile(entry.folder / PIXELS, framing.side)
                for old in index.itertuples():
                    reusable[old.content] = Reusable(pixels, old.row, Decoded(old.look, old.problem))
                contents = contents[~contents.isin(index["content"])]
    return reusable
