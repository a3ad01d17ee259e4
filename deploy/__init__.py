"""What touches the outside: the command line, MLflow and clusters."""

import os

# MLflow reads this when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
