"""A Hydra multirun in which each job does everything, with each library's defaults."""

import hydra
import mlflow
from omegaconf import DictConfig
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.peers.common import load, log_scores


@hydra.main(version_base=None)
def main(config: DictConfig) -> None:
    data = load(config.path)
    with mlflow.start_run():
        mlflow.log_param("k", config.k)
        model = make_pipeline(StandardScaler(), PCA(config.k), LogisticRegression())
        model.fit(*data.pop("train"))
        log_scores({name: (y, model.predict(X)) for name, (X, y) in data.items()})
        mlflow.sklearn.log_model(model, name="model")


if __name__ == "__main__":
    main()
