"""Least squares on the differences between neighbouring pixels, again and again under weights that change."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from imgfw_sdk.arrays import Array, BoolArray

TOLERANCE, MOST_STEPS = 1e-3, 300  # Of each solve.
BLOCK = 6  # The side of the squares of pixels that the preconditioner moves as one.
REUSES = 4  # Solves that share one preconditioner, since making it costs as much as a late solve.


class Springs:
    """Springs between pixels `inside` a mask. Their `ends`, (2, E), count those pixels in reading order."""

    def __init__(self, inside: BoolArray, ends: Array) -> None:
        rows, columns = np.nonzero(inside)
        first, second = ends.astype(np.int32)
        pixels, springs = np.arange(len(rows), dtype=np.int32), np.tile(np.arange(len(first), dtype=np.int32), 2)
        signs = np.repeat([-1.0, 1.0], len(first))
        self.difference = sparse.csr_array((signs, (springs, np.r_[first, second])), (len(first), len(pixels)))
        self._at_pixels = abs(self.difference).T
        # Every matrix has its entries in the same places, so they are sorted once.
        places = np.r_[first, second, pixels], np.r_[second, first, pixels]
        self._order = sparse.csr_array((np.arange(len(places[0])), places))
        self._groups = np.unique(rows // BLOCK * inside.shape[1] + columns // BLOCK, return_inverse=True)[1]
        self._blocks = sparse.csr_array((np.ones(len(pixels)), (self._groups.astype(np.int32), pixels)))
        self._solves = 0

    def matrix(self, stiffness: Array) -> sparse.csr_array:
        """The normal equations' matrix under each spring's `stiffness`, (E,)."""
        entries = np.concatenate([-stiffness, -stiffness, self._at_pixels @ stiffness])
        return sparse.csr_array((entries.take(self._order.data), self._order.indices, self._order.indptr))

    def balanced(self, stiffness: Array, pulls: Array, start: Array) -> Array:
        """The field whose differences, times `stiffness`, are nearest to `pulls`, (E,); sought from `start`.

        It is by conjugate gradients, preconditioned by the diagonal and an exact solve on blocks of pixels.
        """
        matrix, ridge = self.matrix(stiffness), 1e-9 * float(stiffness.mean()) + 1e-30
        if self._solves % REUSES == 0:
            coarse = self._blocks @ matrix @ self._blocks.T + ridge * sparse.eye_array(self._blocks.shape[0])
            self._coarse = linalg.splu(coarse.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
        self._solves += 1
        inverse = 1 / (self._at_pixels @ stiffness + ridge)

        def guess(residual: Array) -> Array:
            return np.asarray(residual * inverse + self._coarse.solve(self._blocks @ residual).take(self._groups))

        right, guesser = self.difference.T @ pulls, linalg.LinearOperator(matrix.shape, guess, dtype=float)
        return np.asarray(linalg.cg(matrix, right, start, rtol=TOLERANCE, maxiter=MOST_STEPS, M=guesser)[0])
