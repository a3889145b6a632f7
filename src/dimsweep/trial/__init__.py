"""Fits trials. It knows nothing of Hydra, MLflow, Optuna or Dask."""
