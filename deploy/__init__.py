"""What touches the outside: the command line, MLflow and clusters."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trainers.classifier import Classifier
    from trainers.models.network import Network

# MLflow reads this when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")


def load_classifier(model: str | os.PathLike[str]) -> "Classifier":
    """The torch module from decoded photos to calibrated probabilities. `model` is as MODEL in a command."""
    from deploy.models import open_model

    return open_model(os.fspath(model)).classifier


def load_network(model: str | os.PathLike[str]) -> "Network":
    """The plain torch module, in eval mode: from normalised N×3×H×W images to logits."""
    return load_classifier(model).network
