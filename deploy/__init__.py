"""What touches the outside: the command line, MLflow and clusters."""
