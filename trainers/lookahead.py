"""Work in threads on a stream of any length, only a little ahead of whoever takes the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Sequence[Item]], Result], items: Iterable[Item], threads: int, batch: int
) -> Iterator[Result]:
    """The result of each batch, in order."""
    remaining, pool = iter(items), ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        while some := list(islice(remaining, batch)):
            pending.append(pool.submit(work, some))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
