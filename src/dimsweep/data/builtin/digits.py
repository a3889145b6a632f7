"""The 1,797 handwritten digits that come with scikit-learn."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from dimsweep.data.dataset import Source
from dimsweep.data.samples import Samples, array_schema
from dimsweep.data.source import build_source


def load_digits() -> Source:
    # `sklearn.datasets.load_digits` reads this same file, but its imports take a tenth of a
    # second even once scikit-learn is loaded. A test compares the two.
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz"
    table = np.loadtxt(path, delimiter=",")
    pixels, digits = table[:, :-1], table[:, -1]
    return build_source("digits", Samples(pixels, digits, array_schema(pixels, [8, 8])))
