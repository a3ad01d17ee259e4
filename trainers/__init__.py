"""Images in, trained network out. Needs neither Ray nor MLflow."""
