"""A softmax layer on a copy of the encoder, with both tuned on the labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dimsweep.arrays import Array
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.linear import LinearSoftmax
from dimsweep.inference.network import Dense, Encoder
from dimsweep.networks.learner import Learner, Plan
from dimsweep.reducers.autoencoders.network_data import NetworkData, sample
from dimsweep.reducers.autoencoders.network_settings import check_amount, settle_schedule
from dimsweep.settings.networks import SoftmaxSettings
from dimsweep.traits import Traits


@dataclass(eq=False, repr=False, kw_only=True)
class Softmax(SoftmaxSettings, Classifier):
    traits = Traits(tunes_encoder=True, by_epochs=True, late_imports=("dimsweep.networks.groups",))

    random_state: int | None = 0

    def settle(self, shape: Shape) -> dict[str, Any]:
        check_amount("classifier.dropout", self.dropout, below=1)
        check_amount("classifier.label_smoothing", self.label_smoothing, below=1)
        check_class_weight(self.class_weight)
        return settle_schedule("classifier", self, shape.rows, steps=6300, largest_batch=128)

    def _fit(self, X: Array, labels: Array, context: Context) -> LinearSoftmax:
        from dimsweep.networks.device import resolve
        from dimsweep.networks.groups import train
        from dimsweep.networks.objectives import Classification, Rows

        start, device = _starting_encoder(X, context), resolve(context.device)
        validation = None
        if context.validation is not None and context.validation_labels is not None:
            validation = Rows.on(device, context.validation, context.validation_labels)
        weights = self._class_weights(labels)
        objective = Classification(
            Rows.on(device, X, labels), validation, start.entry, weights, self.label_smoothing
        )
        head = Dense(np.zeros((start.encode(X[:1]).size, len(weights))), 0 * weights, "linear")
        plan = Plan.of(replace(self, **self.settle(Shape(*X.shape))))
        random, report = np.random.default_rng(self.random_state), partial(context.report, 0)
        learner = Learner([*start.encoder, head], plan, random, report, phase="tuning")
        train([learner], objective)
        if learner.error:
            raise learner.error
        *layers, head = learner.layers
        self.encoder_ = Encoder(start.entry, layers)
        self.epochs_, self.best_epoch_ = learner.epochs, learner.best_epoch
        return LinearSoftmax(head.weights.T.astype(np.float64), head.bias.astype(np.float64))

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return np.asarray(self.classes_[self.step_.predict(codes)])

    def predict_proba(self, X: Any) -> Array:
        codes = self._codes(X)
        return np.asarray(self.step_.probabilities(codes))

    def findings(self, X: Array) -> Findings:
        return Findings({"tuning/epochs": self.epochs_, "tuning/best_epoch": self.best_epoch_})

    def _codes(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.encoder_.encode(rows)

    def _class_weights(self, labels: Array) -> Array:
        """(classes,), with a mean of 1 over the rows, so that weighting keeps the loss's scale."""
        weights = weigh_classes(self.class_weight, self.classes_, labels)
        return np.asarray(weights / weights[labels].mean())


def _starting_encoder(X: Array, context: Context) -> Encoder:
    given = context.encoder
    if given is None:
        return Encoder(NetworkData(X, context).centring, [])
    if not isinstance(given, Encoder):
        raise InputError("classifier=softmax tunes a network. Use it with reducer=autoencoder.")
    *layers, code = given.encoder
    if code.activation == "linear":
        # Such a code has no scale of its own, and one learning rate has to suit them all.
        spread = given.encode(sample(X, 1024)).std(axis=0).mean() or 1.0
        code = replace(code, weights=code.weights / spread, bias=code.bias / spread)
    return Encoder(given.entry, [*layers, code])
