"""From photos, wherever they are, to their probabilities."""

from collections.abc import Generator, Iterable
from itertools import chain

from trainers.data.decoding import UnreadableImage
from trainers.errors import UserError
from trainers.lookahead import map_ahead
from trainers.predictor import Answer, Predictor, Source
from trainers.store import CONNECTIONS, open_store

REFUSALS_OF_ONE_OBJECT = ("AccessDenied", "InvalidObjectState")


def answer_here(
    predictor: Predictor, sources: Iterable[Source], remote: bool
) -> Generator[Answer, None, None]:
    """One for each source, in order. `remote` says whether some are in S3: many of those are fetched at once."""
    if remote:
        sources = chain.from_iterable(map_ahead(lambda some: [*map(fetch, some)], sources, CONNECTIONS, 1))
    yield from predictor.answers(sources)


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
