"""The cluster that the user names, read without importing Ray."""

import os


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS", "")
    return None if address in ("", "local") else address
