"""Model versions in MLflow and in the local model folder."""
