"""Solves with a shrunk covariance, in the cheapest way for the data's shape, and picks how much.

To shrink by s is to take `(1 - s) * covariance + s * level * identity`, where the level is the
features' mean variance within classes.
"""

import numpy as np
from scipy.linalg import eigh

from dimsweep.arrays import Array
from dimsweep.inference.blocks import dense, is_sparse
from dimsweep.reducers.linear.class_sums import ClassSums
from dimsweep.reducers.linear.moments import FORMED_SIDE, Moments

SHRINKAGES = 1 / (1 + np.logspace(-2, 4, 13))  # from 0.99 to 0.0001
LEFT_OUT_ROWS = 3000  # wide data leaves out every row in turn
TIED = 5e-4
PROBES = 32
TOLERANCE, USUAL_STEPS, MOST_STEPS = 1e-6, 200, 500


class Shrinker:
    """The covariance is that of all rows. The one between classes is `spokes.T @ spokes`."""

    def __init__(self, moments: Moments, classes: ClassSums) -> None:
        self.moments, self.classes = moments, classes
        self.rows = len(classes.labels)
        self.lengths = np.sqrt(classes.counts * self.rows)
        self.spokes = classes.sums / self.lengths[:, None]
        variance = classes.squares.mean() / self.rows or 1.0
        self.level = max(variance - classes.between.mean() / self.rows, 0)
        # Even without shrinkage, a little keeps a singular covariance from magnifying rounding.
        self._least_ridge = np.finfo(moments.dtype).eps ** 0.7 * variance

    def best_shrinkage(self) -> float:
        raise NotImplementedError

    def solve(self, shrinkage: float) -> Array:
        """(classes, features): the spokes, divided by the shrunk covariance."""
        raise NotImplementedError

    def _shrunk(self, variances: Array, shrinkage: float) -> Array:
        return (1 - shrinkage) * variances + self._ridge(shrinkage)

    def _ridge(self, shrinkage: float) -> float:
        return float(max(shrinkage * self.level, self._least_ridge))


class ByEigenvectors(Shrinker):
    """One decomposition of the covariance or of the Gram matrix serves every shrinkage."""

    def __init__(self, moments: Moments, classes: ClassSums) -> None:
        super().__init__(moments, classes)
        self._wide = moments.X.shape[1] > self.rows
        square = moments.gram if self._wide else moments.scatter[1]
        squares, self._vectors = eigh(square, driver="evd", check_finite=False)
        self._variances = np.maximum(squares, 0, dtype=np.float64) / self.rows

    def best_shrinkage(self) -> float:
        """The one with which a regression on the one-hot labels best predicts left-out rows.

        That regression finds the same directions, and its left-out predictions have a closed form.
        A tie goes to more shrinkage.
        """
        classes, rows = self.classes, self.rows
        count = rows if self._wide else LEFT_OUT_ROWS
        picked = np.sort(np.random.default_rng(0).permutation(rows)[:count])
        targets = dense(classes.indicators[picked]) - classes.counts / rows
        if self._wide:
            scores = self._vectors * np.sqrt(rows * self._variances)
            crossed = scores.T @ targets
        else:
            scores = (dense(self.moments.X[picked]) - self.moments.mean) @ self._vectors
            crossed = (classes.sums @ self._vectors).T
        score_squares, cosines = scores**2, []
        for shrinkage in SHRINKAGES:
            inverse = (1 - shrinkage) / (rows * self._shrunk(self._variances, shrinkage))
            residuals = targets - scores @ (inverse[:, None] * crossed)
            leverages = 1 / rows + score_squares @ inverse
            predicted = targets - residuals / np.maximum(1 - leverages, 1e-12)[:, None]
            # A squared error would punish shrinking for its scale, which no classifier minds.
            lengths = np.linalg.norm(predicted) * np.linalg.norm(targets) or 1.0
            cosines.append(np.vdot(predicted, targets) / lengths)
        return float(SHRINKAGES[np.argmax(np.array(cosines) >= max(cosines) - TIED)])

    def solve(self, shrinkage: float) -> Array:
        vectors, shrunk = self._vectors, self._shrunk(self._variances, shrinkage)
        if not self._wide:
            return np.asarray((self.spokes @ vectors / shrunk) @ vectors.T)
        # The spokes are weighted sums of the rows, and so is the answer.
        weights = (dense(self.classes.indicators) - self.classes.counts / self.rows) / self.lengths
        return self.moments.combine((weights.T @ vectors / shrunk) @ vectors.T)


class ByProducts(Shrinker):
    """Forms no square matrix, and solves by conjugate gradients."""

    def best_shrinkage(self) -> float:
        """That of Ledoit and Wolf (2004)."""
        rows, variances = self.rows, self.classes.squares / self.rows
        # The squares off the covariance's diagonal are summed by Hutchinson's estimate.
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, len(variances)))
        images = self._times(probes) - probes * variances
        square_norm = np.vdot(images, images) / PROBES + variances @ variances
        distance = square_norm - variances.sum() ** 2 / len(variances)
        noise = (np.mean(self.moments.row_squares**2) - square_norm) / rows
        share = noise / distance if distance > 0 else 1.0
        return float(np.clip(share, SHRINKAGES.min(), SHRINKAGES.max()))

    def solve(self, shrinkage: float) -> Array:
        diagonal = self._shrunk(self.classes.squares / self.rows, shrinkage)
        solution, residual = np.zeros_like(self.spokes), self.spokes.copy()
        direction = residual / diagonal
        size = first_size = np.vecdot(residual, direction)[:, None]
        for _ in range(MOST_STEPS):
            if (size <= TOLERANCE**2 * first_size).all():
                break
            image = (1 - shrinkage) * self._times(direction) + self._ridge(shrinkage) * direction
            step = _ratio(size, np.vecdot(direction, image)[:, None])
            solution += step * direction
            residual -= step * image
            scaled = residual / diagonal
            size, last_size = np.vecdot(residual, scaled)[:, None], size
            direction = scaled + _ratio(size, last_size) * direction
        return np.asarray(solution)

    def _times(self, directions: Array) -> Array:
        """(n, features) -> (n, features): the product with the covariance."""
        return np.asarray(self.moments.scatter_times(directions.T).T / self.rows)


def shrinker_for(moments: Moments, classes: ClassSums) -> Shrinker:
    side = min(moments.X.shape)
    # Counts of operations. With few classes, a product takes as long as reading the rows does.
    decomposing = 10 * side**3
    iterating = USUAL_STEPS * 4 * max(len(classes.counts), 16) * moments.X.size
    if side <= FORMED_SIDE or (not is_sparse(moments.X) and decomposing < iterating):
        return ByEigenvectors(moments, classes)
    return ByProducts(moments, classes)


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below > 0, below, np.inf))
