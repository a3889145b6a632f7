"""A Hydra multirun over Lightning autoencoders, each followed by a logistic regression."""

import hydra
import mlflow
import torch
from omegaconf import DictConfig
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch.utils.data import TensorDataset

from benchmarks.networks import train_plain
from benchmarks.peers.common import load, log_scores


@hydra.main(version_base=None)
def main(config: DictConfig) -> None:
    data = load(config.path)
    scaler = StandardScaler().fit(data["train"][0])
    inputs = {name: torch.tensor(scaler.transform(X)) for name, (X, _) in data.items()}
    pairs = [
        TensorDataset(inputs[name], torch.tensor(data[name][0] / 255)) for name in ("train", "val")
    ]
    with mlflow.start_run():
        mlflow.log_params({"width": config.width, "activation": config.activation})
        network, loss = train_plain(*pairs, config.width, config.activation)
        mlflow.log_metric("val/loss", loss)
        with torch.no_grad():
            codes = {name: network.encoder(rows).numpy() for name, rows in inputs.items()}
        classifier = LogisticRegression().fit(codes.pop("train"), data["train"][1])
        log_scores({name: (data[name][1], classifier.predict(Z)) for name, Z in codes.items()})
        mlflow.pytorch.log_model(
            network.encoder, name="encoder", input_example=inputs["val"][:2].numpy()
        )
        mlflow.sklearn.log_model(classifier, name="model")


if __name__ == "__main__":
    main()
