"""Progress through many photos: a bar on a terminal, and now and then a line in a log."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from trainers.data.parallel import progress_bar
from trainers.terminal import say

Item = TypeVar("Item")
SECONDS_A_LINE = 30


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    told = time.monotonic()
    with progress_bar() as bar:
        for done, item in enumerate(bar.track(items, total, description=doing), start=1):
            yield item
            if bar.disable and time.monotonic() - told > SECONDS_A_LINE:
                say(f"{doing}: {done:,} of {total:,} photos")
                told = time.monotonic()
