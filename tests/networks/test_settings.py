import re

import pytest

from dimsweep.classifiers.softmax import Softmax
from dimsweep.errors import InputError
from dimsweep.estimator import Shape
from dimsweep.reducers.autoencoders.convolutional import ConvAutoencoder
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder

IMAGES, TABLE = Shape(54_000, 784, (28, 28)), Shape(50, 64)


@pytest.mark.parametrize(
    ("settings", "shape", "expected"),
    [
        ({}, IMAGES, {"output": "sigmoid", "solver": "adam", "epochs": 20, "batch_size": 256}),
        ({}, TABLE, {"output": "linear", "epochs": 200, "batch_size": 32}),
        ({"loss": "bce"}, TABLE, {"output": "sigmoid"}),
        ({"hidden": [128]}, IMAGES, {"code_activation": "linear"}),
        ({"activation": "linear"}, IMAGES, {"output": "linear", "solver": "exact"}),
        ({"activation": "linear", "noise": 0.1}, IMAGES, {"output": "linear", "solver": "adam"}),
        ({"activation": "linear", "output": "sigmoid"}, IMAGES, {"solver": "adam"}),
        ({"activation": "linear", "init": "pca"}, IMAGES, {"solver": "adam"}),
    ],
)
def test_automatic_settings(settings, shape, expected):
    settled = Autoencoder(**settings).settle(shape)
    assert expected.items() <= settled.items()
    assert Autoencoder(**settings | settled).settle(shape) == settled


def test_large_images_get_a_lower_learning_rate_unless_one_is_given():
    faces = Shape(400, 112 * 92, (112, 92))
    assert ConvAutoencoder().settle(IMAGES)["lr"] == 0.006
    assert ConvAutoencoder().settle(faces)["lr"] == 0.0019
    assert "lr" not in ConvAutoencoder(lr=0.01).settle(faces)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (Autoencoder(k=65), "reducer.k=65"),
        (Autoencoder(k=0), "reducer.k=0"),
        (Autoencoder(k=60, activation="linear"), "reducer.k=60"),
        (Autoencoder(activation="swish"), "reducer.activation=swish"),
        (Autoencoder(hidden=[8, 0]), "reducer.hidden=[8, 0]"),
        (Autoencoder(epochs=0), "reducer.epochs=0"),
        (Autoencoder(lr=float("nan")), "reducer.lr=nan"),
        (Autoencoder(noise=-1), "reducer.noise=-1"),
        (Autoencoder(init="svd"), "reducer.init=svd"),
        (Autoencoder(solver="exact"), "reducer.activation=relu"),
        (Autoencoder(loss="bce", output="linear"), "reducer.loss=bce"),
        (StackedAutoencoder(solver="exact"), "reducer.solver=exact"),
        (StackedAutoencoder(pretrain_epochs=-1), "reducer.pretrain_epochs=-1"),
        (OrderedAutoencoder(k=0), "reducer.k=0"),
        (OrderedAutoencoder(k=65), "reducer.k=65"),
        (OrderedAutoencoder(width=65), "reducer.width=65"),
        (OrderedAutoencoder(k=9, width=8), "reducer.width=9 or more"),
        (ConvAutoencoder(), "data.image_shape=[h,w]"),
        (ConvAutoencoder(image_shape=[5, 5]), "reducer.image_shape=[5, 5]"),
        (ConvAutoencoder(image_shape=[8, 8], hidden=[]), "reducer.hidden=[]"),
        (Softmax(dropout=1), "classifier.dropout=1"),
        (Softmax(class_weight="even"), "classifier.class_weight=even"),
    ],
)
def test_a_bad_setting_is_named(estimator, named):
    with pytest.raises(InputError, match=re.escape(named)):
        estimator.settle(TABLE)


@pytest.mark.parametrize(
    ("settings", "by_epochs", "takes_sparse"),
    [
        ({}, True, True),
        ({"activation": "linear"}, False, False),
        ({"activation": "linear", "solver": "adam"}, True, True),
        ({"activation": "linear", "noise": 0.1}, True, True),
        ({"init": "pca"}, True, False),
    ],
)
def test_traits_follow_the_settings(settings, by_epochs, takes_sparse):
    reducer = Autoencoder(**settings)
    assert (reducer.traits.by_epochs, reducer.traits.takes_sparse) == (by_epochs, takes_sparse)
    assert Autoencoder(**settings | reducer.settle(IMAGES)).traits == reducer.traits
