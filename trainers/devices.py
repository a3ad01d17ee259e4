"""Where to compute, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor

Model = TypeVar("Model", bound=torch.nn.Module)
CPU = torch.device("cpu")


def best_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else CPU


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """16 bits where the hardware has instructions for them. Emulated, they are slower than 32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    dtype = fast_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """True 32 bits. A GPU's default, TF32, has 10 bits of mantissa: too few to agree with a CPU."""
    backends: tuple[Any, ...] = (torch.backends.cudnn.conv, torch.backends.cuda.matmul)  # type: ignore[attr-defined]
    # These are the whole process's. On a CPU, where threads work side by side, they are left alone.
    before = [(backend, backend.fp32_precision) for backend in backends if device.type == "cuda"]
    try:
        for backend, _ in before:
            backend.fp32_precision = "ieee"
        with torch.autocast(device.type, enabled=False):
            yield
    finally:
        for backend, precision in before:
            backend.fp32_precision = precision


def placed_on(device: torch.device, model: Model) -> Model:
    """With its weights channels-last, in which convolutions are fastest."""
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def pinned_for(device: torch.device, tensor: Tensor) -> Tensor:
    """Only from pinned memory can a copy to a GPU start without the host waiting for it."""
    return tensor.pin_memory() if device.type == "cuda" else tensor


def send(device: torch.device, tensor: Tensor) -> Tensor:
    return pinned_for(device, tensor).to(device, non_blocking=True)
