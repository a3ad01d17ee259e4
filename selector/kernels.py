"""Kernels that are compiled once on a machine, wherever their source is unpacked."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
from numba.core.caching import InTreeCacheLocator
from platformdirs import user_cache_path


class ByContent(InTreeCacheLocator):
    """Numba goes by the source's path, which is new for each job on a cluster and each `mlflow run` of a git URL."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._digest = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]

    def get_cache_path(self) -> str:
        # Not in CUTCURVE_CACHE: a team may share that, and what lies here is run.
        return str(user_cache_path("cutcurve") / "kernels" / self._digest)


def compiled(function: Callable[..., Any]) -> Any:
    """Where the user's cache cannot be written, the code is kept beside its source."""
    with patch.object(numba.config, "CACHE_LOCATOR_CLASSES", f"{__name__}.ByContent,InTreeCacheLocator"):
        return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)
