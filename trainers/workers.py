"""Several processes that train one network. With one process, each of these does nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor, distributed

Value = TypeVar("Value")


class PeerLost(Exception):
    """Another worker of the same training has gone."""


def place_among_workers() -> tuple[int, int]:
    """This process's rank, and the number of processes that train the same network."""
    together = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if together else (0, 1)


def average_among_workers(tensors: Sequence[Tensor]) -> None:
    """In place. Unlike DistributedDataParallel, this lets one worker retry its batch in pieces."""
    if (workers := place_among_workers()[1]) > 1 and tensors:
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors]) / workers
        with _peers_needed():
            distributed.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))


def from_first_worker(value: Value) -> Value:
    box = [value]
    if place_among_workers()[1] > 1:
        with _peers_needed():
            distributed.broadcast_object_list(box)
    return box[0]


@contextmanager
def _peers_needed() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise PeerLost(str(error)) from error
