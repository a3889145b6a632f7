"""One ordered autoencoder on Fashion-MNIST, beside PCA and a network for each k.

    python -m benchmarks.ordered [--seed 0]

The six networks have the ordered one's layers, loss and schedule, and are fitted together as in a
sweep. The table has the test accuracy of logistic regression on the codes of centred pixels.
"""

import argparse
from dataclasses import fields
from importlib import import_module
from time import perf_counter

import numpy as np

from benchmarks.timing import print_heading, print_row
from dimsweep.classifiers.logistic import Logistic
from dimsweep.data.builtin.fashion_mnist import load_fashion_mnist
from dimsweep.data.splits.split import split_rows
from dimsweep.estimator import Context, Shape
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder
from dimsweep.reducers.linear.pca import PCA
from dimsweep.settings.networks import NetworkSettings

SIZES = (2, 4, 8, 16, 32, 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    source = load_fashion_mnist()
    (split,) = split_rows(source, validation=0.1, test=0.2, seed=seed)
    mean = source.features[split.train].mean(axis=0).astype(np.float32)
    train, validation, test = (
        source.features[rows] - mean for rows in (split.train, split.validation, split.test)
    )
    context = Context(validation=validation, target_range=(-mean, 255 - mean), image_shape=(28, 28))
    ordered = OrderedAutoencoder(random_state=seed)
    ordered.set_params(**ordered.settle(Shape(*train.shape, (28, 28))))
    alike = {field.name: getattr(ordered, field.name) for field in fields(NetworkSettings)}
    curves = {
        "PCA": [PCA(k) for k in SIZES],
        "One ordered network": [OrderedAutoencoder(k=k, random_state=seed) for k in SIZES],
        "A network for each k": [Autoencoder(**alike | {"k": k}, random_state=seed) for k in SIZES],
    }
    for module in ordered.traits.late_imports:
        import_module(module)
    print_heading("Code", *(f"k = {k}" for k in SIZES), "Fitting")
    seconds = []
    for name, reducers in curves.items():
        started = perf_counter()
        reducers[0].fit_together(reducers, train, context)
        seconds.append(perf_counter() - started)
        accuracies = (
            Logistic(C=1.0)
            .fit(reducer.transform(train), source.labels[split.train])
            .score(reducer.transform(test), source.labels[split.test])
            for reducer in reducers
        )
        print_row(name, *(f"{each:.4f}" for each in accuracies), f"{seconds[-1]:.3g} s")
    print(
        f"\nThe ordered network is fitted {seconds[2] / seconds[1]:.1f} times as fast as the six."
    )


if __name__ == "__main__":
    main()
