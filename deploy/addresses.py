"""Where runs are tracked."""

import os
import re
from pathlib import Path


def tracking_uri() -> str:
    """The default is `mlflow run`'s, so that both ways in share one store."""
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path('mlflow.db').absolute()}"


def without_password(uri: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", uri)
