"""From photos, wherever they are, to their probabilities."""

from collections.abc import Generator, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from trainers.data.decoding import UnreadableImage, decode_image
from trainers.ensemble import Ensemble
from trainers.errors import UserError
from trainers.lookahead import map_ahead
from trainers.store import open_store

Source = str | bytes | UnreadableImage
"""A photo's address, its content, or why it could not be had."""
Answer = np.ndarray | UnreadableImage
CONNECTIONS = 16
REFUSALS_OF_ONE_OBJECT = ("AccessDenied", "InvalidObjectState")


def answer_here(ensemble: Ensemble, sources: Iterable[Source], remote: bool) -> Generator[Answer, None, None]:
    """One for each source, in order. `remote` says whether some are in S3: many of those are fetched at once."""
    if remote:
        sources = chain.from_iterable(map_ahead(lambda some: [*map(fetch, some)], sources, CONNECTIONS, 1))
    yield from ensemble.in_batches(partial(_answer_batch, ensemble), sources)


def fetch(source: Source) -> Source:
    if not isinstance(source, str):
        return source
    folder, _, name = source.rpartition("/")
    try:
        return open_store(folder or "/").read(name)
    except OSError as error:
        return UnreadableImage(error.strerror or "no longer there")
    except UserError as error:
        refusal = getattr(error.__cause__, "response", None) or {}
        if (code := refusal.get("Error", {}).get("Code")) not in REFUSALS_OF_ONE_OBJECT:
            raise
        return UnreadableImage(f"S3 refuses it ({code})")


def _answer_batch(ensemble: Ensemble, sources: Sequence[Source]) -> list[Answer]:
    photos = [_decode(source, ensemble) for source in sources]
    readable = [photo for photo in photos if isinstance(photo, tuple)]
    pixels = dict(zip(ensemble.framings, map(np.stack, zip(*readable, strict=True)), strict=False))
    rows = iter(ensemble(pixels) if readable else ())
    return [next(rows) if isinstance(photo, tuple) else photo for photo in photos]


def _decode(source: Source, ensemble: Ensemble) -> tuple[np.ndarray, ...] | UnreadableImage:
    if isinstance(source, UnreadableImage):
        return source
    photo = Path(source) if isinstance(source, str) else source
    try:
        return tuple(decode_image(photo, framing.side, framing.resize) for framing in ensemble.framings)
    except UnreadableImage as error:
        return error
