"""What happens when a GPU runs out of memory: the same work, in smaller pieces."""

import warnings
from collections.abc import Callable
from typing import TypeVar

import torch

from trainers.errors import UserError

Result = TypeVar("Result")
SMALLEST = 2
"""Batch norm cannot train on fewer images."""


class ImagesAtOnce:
    """How many images go through the network together. It only ever shrinks."""

    def __init__(self, count: int, announce: Callable[[str], None] = warnings.warn) -> None:
        self.count = count
        self._announce = announce

    def attempt(self, work: Callable[[int], Result]) -> Result:
        """Call `work(count)`, again with half the count for as long as memory runs out."""
        while True:
            try:
                return work(self.count)
            except torch.OutOfMemoryError as error:
                if self.count <= SMALLEST:
                    raise UserError(
                        f"The GPU is out of memory even with {self.count} images at once. "
                        "Lower --image-size, or use a card with more memory."
                    ) from error
            torch.cuda.empty_cache()
            self.count = max(SMALLEST, self.count // 2)
            self._announce(f"The GPU ran out of memory, so the batch shrank to {self.count} images at once.")
