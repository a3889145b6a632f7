"""What `predict`, `transform`, `compare` and `report` take with MLflow, pandas and Matplotlib."""

import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd


def ranked() -> pd.DataFrame:
    return mlflow.search_runs(search_all_experiments=True, order_by=["metrics.`val/f1_macro` DESC"])


def apply_best(command: str, path: str) -> None:
    model = mlflow.sklearn.load_model(f"runs:/{ranked().run_id[0]}/model")
    rows = (
        np.load(path)["X"]
        if path.endswith(".npz")
        else pd.read_csv(path).drop(columns="label").to_numpy()
    )
    output = model.predict(rows) if command == "predict" else model[:-1].transform(rows)
    pd.DataFrame(output).rename(columns=str).to_parquet("output.parquet")


def report() -> None:
    runs = ranked().assign(k=lambda table: table["params.k"].astype(int)).sort_values("k")
    runs.plot(x="k", y="metrics.val/f1_macro").figure.savefig("score.png")
    Path("report.html").write_text(runs.to_html() + '<img src="score.png">')


if __name__ == "__main__":
    if sys.argv[1] == "compare":
        print(ranked().filter(regex=r"params\..*k$|f1_macro").to_string())
    elif sys.argv[1] == "report":
        report()
    else:
        apply_best(*sys.argv[1:])
