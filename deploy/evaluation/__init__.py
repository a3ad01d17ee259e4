"""A stored model on labelled photos: which may count, the scores, and their MLflow run."""
