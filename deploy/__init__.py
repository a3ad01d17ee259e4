"""What touches the outside: the command line, MLflow and clusters."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trainers.classifier import Classifier
    from trainers.models.network import Network
    from trainers.predictor import Predictor

# MLflow reads this when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")


def load_predictor(model: str | os.PathLike[str]) -> "Predictor":
    """The fast way from photos to calibrated probabilities. `model` is as MODEL in a command."""
    from trainers.predictor import Predictor

    return Predictor([load_classifier(model)])


def load_classifier(model: str | os.PathLike[str]) -> "Classifier":
    """The torch module from decoded photos to calibrated probabilities."""
    from deploy.models import open_model

    return open_model(os.fspath(model)).classifier


def load_network(model: str | os.PathLike[str]) -> "Network":
    """The plain torch module, in eval mode: from normalised N×3×H×W images to logits."""
    return load_classifier(model).network
