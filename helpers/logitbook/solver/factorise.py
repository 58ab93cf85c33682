"""Invert the information by Cholesky's factorisation, and know when that is safe.

X'WX = R'R, with R triangular. Then L = R^-1 is a root of the covariance: LL' is the
inverse of X'WX. Each function takes a stack of matrices, one for each sample.
"""

import numpy as np

from logitbook.formula.coded import Matrix
from logitbook.solver.basis import qr_triangle
from logitbook.solver.threads import alone

LARGEST_INFLATION = 1e7  # inverting X'WX loses as many digits as this has
LARGEST_VARIANCE = 1e150  # its square does not overflow
SMALLEST_WEIGHT = 1e-100  # keeps the rank when probabilities reach 0 or 1
ROUNDING = 1e-16  # the relative precision of a float
WIDE = 50  # columns: from here, LAPACK's triangular inverse repays its slow import


def inverse_root(
    information: np.ndarray, limit: float = LARGEST_INFLATION
) -> tuple[np.ndarray, np.ndarray]:
    """Return each L such that LL' inverts the information, and whether it is accurate.

    It is not, and L is zero, if a variance inflation factor passes the limit.
    """
    try:
        root = _invert(np.linalg.cholesky(information, upper=True))
    except np.linalg.LinAlgError:
        if len(information) == 1:
            return np.zeros_like(information), np.array([False])
        # One singular matrix fails the whole stack, so take them one by one.
        each = (inverse_root(one[None], limit) for one in information)
        roots, flags = zip(*each, strict=True)
        return np.concatenate(roots), np.concatenate(flags)
    with np.errstate(all="ignore"):
        variances = np.vecdot(root, root)
        inflation = variances * information.diagonal(axis1=1, axis2=2)
    accurate = ((inflation < limit) & (variances < LARGEST_VARIANCE)).all(axis=1)
    root[~accurate] = 0
    return root, accurate


def sure_root(x: Matrix, information: np.ndarray, working: np.ndarray) -> np.ndarray:
    """Return the same L, by the slower QR of W^(1/2) X where that is needed."""
    root, accurate = inverse_root(information)
    for i in np.flatnonzero(~accurate):
        r = qr_triangle(x, np.maximum(working[i], SMALLEST_WEIGHT))
        # A zero on the diagonal cannot be inverted. Make it as small as rounding.
        r += np.diag(r.diagonal() == 0) * ROUNDING * np.abs(r).max(axis=0)
        root[i] = _invert(r[None])[0]
    return root


def _invert(triangles: np.ndarray) -> np.ndarray:
    if triangles.shape[-1] < WIDE:
        return np.linalg.inv(triangles)
    from scipy.linalg.lapack import dtrtri  # an eighth of the work

    # SciPy has threads of its own, which once woken would fight NumPy's for the cores.
    with alone():
        return np.array([dtrtri(r.T, lower=True)[0].T for r in triangles])
