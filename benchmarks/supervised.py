"""The reducers that use the labels, beside scikit-learn's, each in its own process.

The time is that of the fit alone. The score is the held-out accuracy of one logistic regression on
either side's standardised codes.
"""

import json
import sys
from time import perf_counter

import numpy as np

from benchmarks.fits import HELD_OUT, arrays_file
from benchmarks.shapes import SHAPES, Shape
from benchmarks.timing import Workspace, inside, print_heading, print_pair

CASES = ("lda", "pls", "select")
MOST_ROWS = 100_000
# On wider data scikit-learn's shrinkage takes many minutes, so its LDA goes without.
MOST_SHRUNK_FEATURES = 1_000


def ours(case: str, shape: Shape, k: int) -> object:
    from dimsweep.reducers.linear import lda, pls, select

    return {"lda": lda.LDA(), "pls": pls.PLS(k), "select": select.Select(k, rank="f_score")}[case]


def plain(case: str, shape: Shape, k: int) -> object:
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.feature_selection import SelectKBest

    shrinking = {"solver": "eigen", "shrinkage": "auto"}
    return {
        "lda": LinearDiscriminantAnalysis(
            **(shrinking if shape.features <= MOST_SHRUNK_FEATURES else {})
        ),
        "pls": PLSRegression(k, scale=False),
        "select": SelectKBest(k=k),
    }[case]


def main(side: str, case: str, number: str, path: str) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    shape, arrays = SHAPES[int(number)], np.load(path)
    held = min(HELD_OUT, shape.rows // 5)
    (X_held, X), (y_held, y) = (np.split(arrays[name][: held + MOST_ROWS], [held]) for name in "Xy")
    reducer = {"ours": ours, "plain": plain}[side](case, shape, min(16, shape.features // 2))
    targets = np.eye(shape.classes)[y] if (side, case) == ("plain", "pls") else y
    started = perf_counter()
    reducer.fit(X, targets)
    seconds = perf_counter() - started
    judge = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    accuracy = judge.fit(reducer.transform(X), y).score(reducer.transform(X_held), y_held)
    print(json.dumps([seconds, accuracy]))


def run(workspace: Workspace) -> None:
    print_heading("Fit", "dimsweep: time, peak, accuracy", "scikit-learn", "Lead")
    for number, shape in enumerate(SHAPES):
        for case in CASES:
            if workspace.wants(name := f"{case}, {shape.name}"):
                arguments = case, number, arrays_file(shape, workspace.folder)
                sides = ("ours", "plain")
                pair = (inside(__name__, s, *arguments, folder=workspace.folder) for s in sides)
                print_pair(name, *pair)


if __name__ == "__main__":
    main(*sys.argv[1:])
