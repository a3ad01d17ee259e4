"""Carries environment variables to a job's driver without showing them on the way.

Ray puts a job's `env_vars` on its workers' command lines and in its own records, and unpacks the job's folder on
every node. So each of the two carries one half of a one-time pad, which alone is only noise.
"""

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

VARIABLE, PAD_FILE = "CUTCURVE_ENVELOPE", "envelope.pad"


def seal(variables: Mapping[str, str], job_folder: Path) -> dict[str, str]:
    """Writes one half into the job's folder, and returns the other, for its `env_vars`."""
    plain = json.dumps(variables).encode()
    pad = secrets.token_bytes(len(plain))
    (job_folder / PAD_FILE).write_bytes(pad)
    return {VARIABLE: _combine(plain, pad).hex()}


def unseal(job_folder: Path) -> dict[str, str]:
    return json.loads(_combine(bytes.fromhex(os.environ[VARIABLE]), (job_folder / PAD_FILE).read_bytes()))


def _combine(text: bytes, pad: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(text, pad, strict=True))
