from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import Normalizer

from dimsweep.classifiers.logistic import Logistic
from dimsweep.inference.foreign import ForeignCoder, ForeignPredictor
from dimsweep.inference.front import Front
from dimsweep.inference.inputs import Schema
from dimsweep.inference.linear import ColumnChoice, Identity, Scaling
from dimsweep.inference.model import Model
from dimsweep.inference.neighbours import Neighbours
from dimsweep.inference.preparation import Preparation
from dimsweep.inference.pyfunc import Pyfunc
from dimsweep.inference.step import load_step, save_step
from dimsweep.reducers.linear.pca import PCA
from dimsweep.reducers.quantising import fit_quantiser

X = np.random.default_rng(0).poisson(np.arange(1, 7), size=(200, 6)).astype(float)
Y = (X[:, 4] > 5).astype(int)
NAMES = list("abcdef")


def front(names=None, offset=None):
    scaling = Scaling(X.mean(axis=0) if offset is None else offset, X.std(axis=0))
    return Front(Schema(6, names), Preparation(np.zeros(6), [], [], names), scaling)


def model_of(front, reducer, bits=32, rows=X):
    codes = front.encode(rows, reducer)
    scaling = Identity()
    if not sparse.issparse(codes):
        scaling = Scaling(codes.mean(axis=0), codes.std(axis=0))
    codes = scaling.encode(codes)
    quantiser = None if bits == 32 else fit_quantiser(codes, bits, shared=False)
    classifier = Logistic().fit(quantiser.round(codes) if quantiser else codes, Y).step_
    return Model(front, reducer, scaling, classifier, ["no", "yes"], quantiser=quantiser)


def pca(k):
    return PCA(k).fit(front().scale(X)).step_


@pytest.mark.parametrize("bits", [32, 16, 8, 2])
def test_a_stored_model_turns_its_bytes_back_into_numbers_labels_and_rows(bits, tmp_path):
    model = model_of(front(), pca(5), bits)
    save_step(model, tmp_path)
    stored = Pyfunc(load_step(tmp_path))

    def call(method, data):
        return stored.predict(data, {"method": method})

    packed = call("pack", X)
    assert packed.nbytes == 200 * np.ceil(5 * bits / 8) == 200 * model.code_bytes
    codes = call("unpack", packed.tolist())
    np.testing.assert_array_equal(codes, model.transform(X), strict=True)
    assert codes.dtype == np.float32
    np.testing.assert_array_equal(call("predict_codes", codes), model.predict(X))
    np.testing.assert_allclose(call("predict_proba_codes", codes), model.predict_proba(X), 1e-5)
    np.testing.assert_allclose(call("reconstruct_codes", codes), model.reconstruct(X), atol=1e-5)


def test_more_bits_reconstruct_better():
    errors = [np.abs(model_of(front(), pca(6), b).reconstruct(X) - X).mean() for b in (1, 4, 8, 16)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-3


@pytest.mark.parametrize("bits", [32, 8])
@pytest.mark.parametrize(("names", "expected"), [(NAMES, ["e", "b"]), (None, ["4", "1"])])
def test_chosen_features_keep_their_names_and_units(names, expected, bits):
    model = model_of(front(names).narrowed([4, 1]), ColumnChoice(np.arange(2)), bits)
    data = pd.DataFrame(X, columns=NAMES)[["b", "e"]] if names else X
    assert model.code_names == expected
    codes = model.transform(data)
    np.testing.assert_allclose(codes, X[:, [4, 1]], atol=0 if bits == 32 else 0.03)
    np.testing.assert_array_equal(model.unpack(model.pack(data)), codes)
    np.testing.assert_allclose(model.predict_proba_codes(codes), model.predict_proba(data))


@pytest.mark.parametrize("bits", [32, 2])
def test_sparse_rows_without_reduction(bits):
    rows = sparse.csr_array(X)
    model = model_of(front(offset=np.zeros(6)), Identity(), bits, rows)
    codes = model.transform(rows)
    np.testing.assert_array_equal(codes.toarray(), model.unpack(model.pack(rows)))
    np.testing.assert_array_equal(model.predict_codes(codes), model.predict(X))


def test_what_cannot_be_its_codes_is_refused():
    model = model_of(front(), pca(4), 4)
    with pytest.raises(ValueError, match="into 2 bytes"):
        model.unpack(np.zeros((3, 4), np.uint8))
    with pytest.raises(ValueError, match="from 0 to 255"):
        model.unpack([[0.5, 256]])
    with pytest.raises(ValueError, match="have 4 numbers"):
        model.predict_codes(model.pack(X))
    with pytest.raises(ValueError, match="tuned on labels"):
        replace(model, tuned_encoder=pca(4)).reconstruct_codes(model.transform(X))


@pytest.mark.parametrize(
    ("reducer", "classifier"),
    [
        (Identity(), Neighbours(X, Y, 3, "uniform")),
        (Identity(), ForeignPredictor(SimpleNamespace(estimator=GaussianNB().fit(X, Y)))),
        (
            ForeignCoder(SimpleNamespace(estimator=Normalizer().fit(X))),
            Neighbours(X, Y, 3, "uniform"),
        ),
    ],
)
def test_steps_that_need_dense_rows_get_them_from_unscaled_sparse_input(reducer, classifier):
    model = Model(front(offset=np.zeros(6)), reducer, Identity(), classifier, ["no", "yes"])
    rows = sparse.csr_array(X)
    np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    np.testing.assert_array_equal(model.predict_proba(rows), model.predict_proba(X))
    np.testing.assert_array_equal(model.predict_codes(model.transform(rows)), model.predict(X))
