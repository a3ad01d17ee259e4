"""A Ray of our own, which listens on loopback only and contacts nothing."""

import os
import secrets
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from platformdirs import user_cache_dir

OBJECT_STORE_BYTES = 200 * 2**20
"""Only small records pass through Ray."""
# glibc would hand each large tensor back to the system, and fault its pages in again on the next step.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def start_private_ray(home: Path, **options: Any) -> None:
    """Ray's daemons get a home of their own, so that they write nothing into the user's. Kernels stay cached."""
    # Without this file, Ray asks cloud metadata addresses which cloud it is on.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with patch.dict(os.environ, KEEP_FREED_MEMORY, HOME=str(home), XDG_CACHE_HOME=user_cache_dir()):
        ray.init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **options)
