"""Where runs are tracked."""

import os
import re
from pathlib import Path


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or default_store()


def default_store() -> str:
    """It is `mlflow run`'s, so that both ways in share one store."""
    return f"sqlite:///{Path('mlflow.db').absolute()}"


def sqlite_file(uri: str) -> Path | None:
    return Path(uri.removeprefix("sqlite:///").partition("?")[0]) if uri.startswith("sqlite:///") else None


def without_password(uri: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", uri)
