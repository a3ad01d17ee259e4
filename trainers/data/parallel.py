"""Work on many files at once, with a progress bar."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.progress import Progress

from trainers.terminal import console

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress_bar() -> Progress:
    return Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)


def map_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], doing: str, threads: int | None = None
) -> list[Result]:
    """Threads use every core here: Pillow, hashlib and sockets all release the interpreter's lock."""
    threads = threads or cores()
    step = max(1, min(32, len(items) // (16 * threads)))
    results: list[Result] = []
    with ThreadPoolExecutor(threads) as pool, progress_bar() as bar:
        task = bar.add_task(doing, total=len(items))
        chunks = (items[start : start + step] for start in range(0, len(items), step))
        try:
            for done in pool.map(lambda chunk: [work(item) for item in chunk], chunks):
                results += done
                bar.advance(task, len(done))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
