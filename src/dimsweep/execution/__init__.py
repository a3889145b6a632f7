"""Has trials fitted in a thread or on Dask workers. Nothing here touches Optuna or MLflow."""
