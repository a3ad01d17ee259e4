"""Work in threads on a stream of any length, only a little ahead of whoever takes the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Sequence[Item]], Result],
    items: Iterable[Item],
    threads: int,
    batch: int,
    shared_pool: Executor | None = None,
) -> Iterator[Result]:
    """The result of each batch, in order."""
    remaining = iter(items)
    pending: deque[Future[Result]] = deque()
    with nullcontext(shared_pool) if shared_pool else ThreadPoolExecutor(threads) as pool:
        try:
            while some := list(islice(remaining, batch)):
                pending.append(pool.submit(work, some))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])
