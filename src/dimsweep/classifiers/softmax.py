"""A softmax layer on a copy of the encoder, with both tuned on the labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dimsweep.arrays import Array, Matrix
from dimsweep.classifiers.weights import check_class_weight, weigh_classes
from dimsweep.errors import InputError
from dimsweep.estimator import Classifier, Context, Findings, Shape
from dimsweep.inference.linear import LinearSoftmax
from dimsweep.inference.network import Dense, Encoder
from dimsweep.networks import LATE_IMPORTS
from dimsweep.networks.learner import Learner, Recipe
from dimsweep.networks.tasks import Examples, Labelling
from dimsweep.reducers.autoencoders.network_data import NetworkData, sample
from dimsweep.reducers.autoencoders.network_settings import Effort, check_amount, settle_schedule
from dimsweep.settings.networks import SoftmaxSettings
from dimsweep.traits import Traits

EFFORT = Effort(steps=6300, largest_batch=128)
STOPPING_PART = 10  # with `patience`, one in so many training rows or groups decides when to stop


@dataclass(eq=False, repr=False, kw_only=True)
class Softmax(SoftmaxSettings, Classifier):
    traits = Traits(
        tunes_encoder=True, by_epochs=True, takes_sparse=True, late_imports=LATE_IMPORTS
    )

    random_state: int | None = 0

    def settle(self, shape: Shape) -> dict[str, Any]:
        check_amount("classifier.dropout", self.dropout, below=1)
        check_amount("classifier.label_smoothing", self.label_smoothing, below=1)
        check_class_weight(self.class_weight)
        schedule = settle_schedule("classifier", self, shape.rows, EFFORT)
        return {name: schedule[name] for name in ("epochs", "batch_size")}

    def _fit(self, X: Matrix, labels: Array, context: Context) -> LinearSoftmax:
        from dimsweep.networks.device import resolve
        from dimsweep.networks.groups import train

        start, weights = _starting_encoder(X, context), self._class_weights(labels)
        random, report = np.random.default_rng(self.random_state), partial(context.report, 0)
        # Never the validation rows: an epoch chosen on them would flatter the score they give.
        training, stopping = Examples(X, labels), None
        if self.patience and (aside := rows_to_stop_on(labels, context.groups, random)).any():
            training, stopping = (Examples(X[rows], labels[rows]) for rows in (~aside, aside))
        task = Labelling(
            training, stopping, start.entry, context.device, weights, self.label_smoothing
        )
        head = Dense(np.zeros((start.encode(X[:1]).size, len(weights))), 0 * weights, "linear")
        recipe = Recipe.of(replace(self, **self.settle(Shape(*X.shape))))
        learner = Learner([*start.encoder, head], task, recipe, random, report, phase="tuning")
        train([learner])
        if learner.error:
            raise learner.error
        *layers, head = learner.layers
        self.encoder_ = Encoder(start.entry, layers)
        self.epochs_, self.best_epoch_ = learner.epochs, learner.best_epoch
        self.device_ = str(resolve(context.device))
        return LinearSoftmax(head.weights.T.astype(np.float64), head.bias.astype(np.float64))

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return np.asarray(self.classes_[self.step_.predict(codes)])

    def predict_proba(self, X: Any) -> Array:
        codes = self._codes(X)
        return np.asarray(self.step_.probabilities(codes))

    def findings(self, X: Matrix) -> Findings:
        metrics: dict[str, float] = {
            "tuning/epochs": self.epochs_,
            "tuning/best_epoch": self.best_epoch_,
        }
        return Findings(metrics, tags={"device": self.device_})

    def _codes(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.encoder_.encode(rows)

    def _class_weights(self, labels: Array) -> Array:
        """(classes,), with a mean of 1 over the rows, so that weighting keeps the loss's scale."""
        weights = weigh_classes(self.class_weight, self.classes_, labels)
        return np.asarray(weights / weights[labels].mean())


def rows_to_stop_on(labels: Array, groups: Array | None, random: np.random.Generator) -> Array:
    """(rows,) true for a random tenth of each class, in whole groups. A rare class gives none."""
    units = np.arange(len(labels)) if groups is None else groups
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    chosen = np.zeros(len(first_rows), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels[first_rows] == label))
        chosen[members[: len(members) // STOPPING_PART]] = True
    return chosen[unit_of_row]


def _starting_encoder(X: Matrix, context: Context) -> Encoder:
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
