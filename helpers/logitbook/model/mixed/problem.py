"""A mixed model as arrays: logit p = offset + x'b + the sum over terms of z'L u.

Each group of each term has its own u, which is standard normal. L is lower triangular,
so the term's random effects L u have the covariance LL'. Together the entries of the
L's are called theta, as in Bates, Mächler, Bolker and Walker (2015), "Fitting linear
mixed-effects models using lme4", Journal of Statistical Software 67(1).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Grouping:
    """One random term: each row's group, and its columns z, the first all ones."""

    codes: np.ndarray
    z: np.ndarray

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def width(self) -> int:
        return self.z.shape[1]

    @cached_property
    def _members(self) -> sparse.csc_array:
        return self.by_group(np.ones(len(self.codes)))

    def by_group(self, values: np.ndarray) -> sparse.csc_array:
        """Set out each row's value in a matrix of groups by rows, mostly zeros."""
        content = (values, self.codes, np.arange(len(values) + 1))
        return sparse.csc_array(content, shape=(self.count, len(values)))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Add up each group's rows."""
        sums = self._members @ values.reshape(len(values), -1)
        return sums.reshape(self.count, *values.shape[1:])

    def products(self, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return each group's C'WC."""
        weighted = weights[:, None] * columns
        return np.stack([self.totals(weighted * c[:, None]) for c in columns.T], 1)


@dataclass(frozen=True)
class Problem:
    """Weighted 0/1 rows. The grouping with the most effects comes first."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    groupings: list[Grouping]

    def factors(self, theta: np.ndarray) -> list[np.ndarray]:
        """Set theta out as each term's L."""
        entries = iter(theta)
        factors = [np.zeros((g.width, g.width)) for g in self.groupings]
        for factor in factors:
            for place in zip(*np.tril_indices_from(factor), strict=True):
                factor[place] = next(entries)
        return factors

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each term begins in the long vector of every group's u."""
        return np.cumsum([0, *(g.count * g.width for g in self.groupings)])

    @cached_property
    def places(self) -> np.ndarray:
        """Where each row's own effects stand in that vector."""
        return np.hstack(
            [
                start + g.codes[:, None] * g.width + np.arange(g.width)
                for start, g in zip(self.starts, self.groupings, strict=False)
            ]
        )

    def loadings(self, theta: np.ndarray) -> np.ndarray:
        """Return z'L for each row: what it multiplies its own u's by."""
        pairs = zip(self.groupings, self.factors(theta), strict=True)
        return np.hstack([g.z @ factor for g, factor in pairs])

    def spread_out(self, loadings: np.ndarray) -> sparse.csr_array:
        """Put each row's loadings in their places, in a matrix of mostly zeros."""
        n, width = loadings.shape
        content = (loadings.ravel(), self.places.ravel(), np.arange(n + 1) * width)
        return sparse.csr_array(content, shape=(n, self.starts[-1]))

    def by_parameter(self, log_odds: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """Carry derivatives in the rows' log-odds and loadings to beta and theta."""
        ends = np.cumsum([g.width for g in self.groupings])
        parts = zip(self.groupings, np.hsplit(loadings, ends[:-1]), strict=True)
        by_theta = lower_entries([g.z.T @ part for g, part in parts])
        return np.concatenate([log_odds @ self.x, by_theta])

    def by_term(self, u: np.ndarray) -> list[np.ndarray]:
        """Cut the long vector into a table for each term, with a row for each group."""
        parts = zip(np.split(u, self.starts[1:-1]), self.groupings, strict=True)
        return [part.reshape(g.count, g.width) for part, g in parts]


@dataclass(frozen=True)
class Maximum:
    """Where the likelihood is greatest."""

    beta: np.ndarray
    theta: np.ndarray
    covariance: np.ndarray  # of beta, allowing for the uncertainty in theta
    loglik: float
    modes: np.ndarray  # the most probable u
    p: np.ndarray  # each row's risk, given those


def lower_entries(matrices: list[np.ndarray]) -> np.ndarray:
    """List the lower triangles of some matrices, in theta's order."""
    return np.concatenate([m[np.tril_indices_from(m)] for m in matrices])
