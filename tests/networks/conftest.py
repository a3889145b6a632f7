import numpy as np
import pytest
from sklearn.datasets import load_digits

from dimsweep.estimator import Context


class Digits:
    """The first few hundred 8 x 8 digits, standardised as a trial would."""

    def __init__(self):
        pixels, labels = load_digits(return_X_y=True)
        mean, deviation = pixels[:400].mean(axis=0), pixels[:400].std(axis=0)
        deviation[deviation == 0] = 1
        rows = (pixels - mean) / deviation
        rows.flags.writeable = False
        self.X, self.validation, self.test = np.split(rows, [400, 520])
        self.y, self.validation_labels, self.test_labels = np.split(labels, [400, 520])
        self.deviation = deviation
        self.target_range = (-mean / deviation, (16 - mean) / deviation)

    def context(self, **changes):
        fields = {
            "validation": self.validation,
            "target_range": self.target_range,
            "image_shape": (8, 8),
        }
        return Context(**fields | changes)

    def pixel_error(self, reducer, rows):
        rebuilt = reducer.inverse_transform(reducer.transform(rows))
        return np.mean(((rebuilt - rows) * self.deviation / 16) ** 2)


class Monitor:
    """Records each estimator's epochs, and stops those in `stop_at` at that epoch."""

    def __init__(self):
        self.epochs, self.stop_at = {}, {}

    def __call__(self, index, epoch):
        self.epochs.setdefault(index, []).append(epoch)
        return self.stop_at.get(index) == epoch.number


@pytest.fixture(scope="session")
def digits():
    return Digits()


@pytest.fixture
def monitor():
    return Monitor()
