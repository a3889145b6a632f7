"""Networks give sparse rows the answer of dense ones, and make only a batch dense at a time."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.base import clone

from dimsweep.classifiers.softmax import Softmax
from dimsweep.estimator import Context
from dimsweep.reducers.autoencoders.dense import Autoencoder
from dimsweep.reducers.autoencoders.ordered import OrderedAutoencoder
from dimsweep.reducers.autoencoders.stacked import StackedAutoencoder


def counts(rows, features, density=0.2):
    return random_array((rows, features), density=density, format="csr", rng=0)


@pytest.mark.parametrize(
    "reducer",
    [
        Autoencoder(k=4, epochs=2, noise=0.2),
        Autoencoder(k=4, epochs=2, loss="bce"),
        Autoencoder(k=4, epochs=2, activation="linear", solver="adam"),
        OrderedAutoencoder(k=4, epochs=2, hidden=[12]),
        StackedAutoencoder(k=4, epochs=2, hidden=[12]),
    ],
    ids=repr,
)
def test_sparse_rows_give_the_dense_answer(reducer):
    rows = counts(150, 40)
    X, held_out = rows[:120], rows[120:]
    sparse = clone(reducer).fit(X, context=Context(validation=held_out))
    dense = clone(reducer).fit(X.toarray(), context=Context(validation=held_out.toarray()))
    expected = dense.transform(held_out.toarray())
    np.testing.assert_allclose(sparse.transform(held_out), expected, atol=1e-4)


def test_only_a_batch_is_dense_at_a_time(monkeypatch):
    X, y = counts(3000, 2000, density=0.002), np.arange(3000) % 2
    made_dense, toarray = [], csr_array.toarray

    def counted(self, **options):
        made_dense.append(self.shape[0])
        return toarray(self, **options)

    monkeypatch.setattr(csr_array, "toarray", counted)
    reducer = Autoencoder(k=2, epochs=1, lr=1e-3).fit(X)
    softmax = Softmax(epochs=1).fit(X, y, Context(encoder=reducer.step_))
    assert softmax.predict(X).shape == (3000,)
    assert 0 < max(made_dense) < 600
