"""The check that a linear autoencoder has learnt what PCA computes."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from scipy.linalg import subspace_angles

from dimsweep.arrays import Array
from dimsweep.estimator import Findings
from dimsweep.inference.blocks import blocks
from dimsweep.inference.linear import Projection
from dimsweep.inference.network import EncoderDecoder
from dimsweep.inference.threads import in_threads
from dimsweep.reducers.linear.spectrum import Spectrum

MAX_ANGLE = 0.01  # degrees
MAX_EXCESS = 1e-8  # of PCA's loss
NARROW_GAP = 1e-4  # below this relative eigengap, the solver may run out of steps
TIE = 1e-8  # relative difference at which two eigenvalues count as equal
NO_VARIANCE = 1e-13  # of the largest eigenvalue: what rounding leaves of a zero
LOSSLESS = 1e-6  # of the total variance: the least loss that an excess is measured against
SHOWN_AXES = 8

Verdict = Literal["passed", "failed", "inconclusive"]


def compare_with_pca(
    stages: Mapping[int, EncoderDecoder], last: int, X: Array, spectrum: Spectrum, *, judge: bool
) -> Findings:
    """Measure the network `stages[last]` against PCA, and its angle at each stage of training."""
    network = stages[last]
    k = len(network.encoder[-1].bias)
    twin = Projection(spectrum.mean, spectrum.axes[:k].copy())
    steps = sorted(stages)
    measured = in_threads(lambda step: largest_angle(_span(stages[step]), spectrum), steps)
    angles = dict(zip(steps, measured, strict=True))
    codes, loss = _run(network, X)
    axes = _ordered_axes(network, codes)[: len(twin.components)]
    cosines = np.array([_cosine(axis, index, spectrum) for index, axis in enumerate(axes)])
    angle, excess, gap = angles[last], _excess(loss, spectrum, k), eigengap(spectrum, k)
    verdict = verdict_on(angle, excess, gap) if judge else None
    signs = np.where((axes * twin.components).sum(axis=1) < 0, -1.0, 1.0)
    figures = {"max_angle_deg": angle, "excess_loss": excess, "eigengap": gap}
    figures["min_cosine"] = float(cosines.min())
    if verdict:
        figures["passed"] = float(verdict == "passed")
    return Findings(
        metrics={f"equivalence/{name}": value for name, value in figures.items()},
        arrays={
            "equivalence_steps": np.array(list(angles)),
            "equivalence_angles": np.array(list(angles.values())),
            "equivalence_cosines": cosines,
            "equivalence_axes": (axes * signs[:, None])[:SHOWN_AXES].copy(),
            "equivalence_components": twin.components[:SHOWN_AXES],
        },
        warning="inconclusive" if verdict == "inconclusive" else None,
        verdict=verdict,
        message=_message(verdict, k, figures),
        twin=twin,
    )


def verdict_on(angle: float, excess: float, gap: float) -> Verdict:
    if not abs(excess) < MAX_EXCESS:
        return "failed"
    if angle < MAX_ANGLE:
        return "passed"
    return "inconclusive" if gap < NARROW_GAP else "failed"


def settles(spectrum: Spectrum, k: int) -> bool:
    """Whether it holds the first axis dropped, and all that are tied with the last one kept."""
    count = len(spectrum.axes)
    return not spectrum.rest or (k < count and _tied_with(k - 1, spectrum).stop < count)


def eigengap(spectrum: Spectrum, k: int) -> float:
    """By what share the first eigenvalue dropped lies below the last one kept. 0 for a tie."""
    variances = np.append(spectrum.variances, 0)
    if k >= len(variances) or k in _tied_with(k - 1, spectrum):
        return 0.0
    return float(1 - variances[k] / variances[k - 1])


def largest_angle(span: Array, spectrum: Spectrum) -> float:
    """Degrees between (k, features) orthonormal rows and the nearest subspace that PCA may choose.

    Under a tie, that is any one that holds the axes above the tie and none of those below it.
    """
    tied = _tied_with(min(len(span), len(spectrum.axes)) - 1, spectrum)
    bounds = {tied.stop} if tied.stop == len(span) else {tied.start, tied.stop}
    # A tie at zero takes in every direction, including those beyond the spectrum's axes.
    angles = [
        subspace_angles(span.T, spectrum.axes[:count].T).max()
        for count in bounds
        if 0 < count <= len(spectrum.axes)
    ]
    return float(np.degrees(max(angles, default=0.0)))


def _tied_with(index: int, spectrum: Spectrum) -> range:
    """The positions of equal eigenvalues. A zero past the end stands for all other directions."""
    variances = np.append(spectrum.variances, 0)
    tolerance = TIE * variances[index] + NO_VARIANCE * variances[0]
    tied = np.flatnonzero(np.abs(variances - variances[index]) <= tolerance)
    return range(tied[0], tied[-1] + 1)


def _cosine(axis: Array, index: int, spectrum: Spectrum) -> float:
    """Between an axis and its principal component, or the span of all that are tied with it."""
    tied = _tied_with(index, spectrum)
    if tied.stop > len(spectrum.axes):
        others = spectrum.axes[: tied.start] @ axis
        return float(np.sqrt(max(0.0, 1 - others @ others)))
    return min(1.0, float(np.linalg.norm(spectrum.axes[tied.start : tied.stop] @ axis)))


def _decoding_matrix(network: EncoderDecoder) -> Array:
    """(k, features): what each number of the code adds to a reconstruction."""
    k = len(network.encoder[-1].bias)
    images = network.decode(np.vstack([np.zeros(k), np.eye(k)]))
    return np.asarray(images[1:] - images[0])


def _span(network: EncoderDecoder) -> Array:
    """(k, features) orthonormal rows that span all that the decoder can produce."""
    return np.asarray(np.linalg.qr(_decoding_matrix(network).T).Q.T)


def _run(network: EncoderDecoder, X: Array) -> tuple[Array, float]:
    """The codes of all rows, and the squared error per row of reconstructing them, in float64."""

    def through(block: slice) -> tuple[Array, float]:
        rows = X[block].astype(np.float64)
        codes = network.encode(rows)
        rows -= network.decode(codes)
        return codes, float(np.vdot(rows, rows))

    codes, squares = zip(*in_threads(through, blocks(*X.shape)), strict=True)
    return np.vstack(codes), sum(squares) / (len(X) - 1)  # as the spectrum's variances are divided


def _ordered_axes(network: EncoderDecoder, codes: Array) -> Array:
    """The directions in which the network's reconstructions vary, the most varied first."""
    span = _span(network)
    mixing = _decoding_matrix(network) @ span.T
    covariance = mixing.T @ np.atleast_2d(np.cov(codes, rowvar=False)) @ mixing
    return np.asarray(np.linalg.eigh(covariance).eigenvectors.T[::-1] @ span)


def _excess(loss: float, spectrum: Spectrum, k: int) -> float:
    optimum, total = spectrum.variances[k:].sum() + spectrum.rest, spectrum.total
    return float((loss - optimum) / (max(optimum, LOSSLESS * total) or 1.0))


def _message(verdict: Verdict | None, k: int, figures: Mapping[str, float]) -> str:
    opening = f"Equivalence with PCA {verdict}" if verdict else "Compared with PCA"
    return (
        f"{opening} at k={k}: largest angle {figures['max_angle_deg']:.2g} degrees, "
        f"excess loss {figures['excess_loss']:.2g}, smallest axis cosine "
        f"{figures['min_cosine']:.6f}, eigengap {100 * figures['eigengap']:.2g}%."
    )
