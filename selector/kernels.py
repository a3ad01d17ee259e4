"""Kernels that are compiled once on a machine, wherever their source is unpacked."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
from numba.core.caching import InTreeCacheLocator

from trainers.paths import kernels_folder


class ByContent(InTreeCacheLocator):
    """Numba goes by the source's path, which is new for each job on a cluster and each `mlflow run` of a git URL."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._digest = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]

    def get_cache_path(self) -> str:
        return str(kernels_folder() / self._digest)


def compiled(function: Callable[..., Any]) -> Any:
    """NUMBA_CACHE_DIR comes first. Where the user's cache cannot be written, the code is kept beside its source."""
    places = f"UserProvidedCacheLocator,{__name__}.ByContent,InTreeCacheLocator"
    kernel = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    # With nowhere to write, each process compiles for itself.
    with patch.object(numba.config, "CACHE_LOCATOR_CLASSES", places), suppress(RuntimeError):
        kernel.enable_caching()
    return kernel
