"""`cutcurve diagnose`: from stored models and a dataset to a page and an MLflow run."""
