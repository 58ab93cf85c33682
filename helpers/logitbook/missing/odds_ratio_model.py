"""A semiparametric odds-ratio model of one column, given all the others.

The column's values are sorted into K bins, and row i falls in bin k with probability

    P(k | row i)  proportional to  exp(a_k + sum_s basis[k, s] * w_i'b_s) * L[k, i].

The a_k leave the column's own distribution free, so it may be skewed or lumpy. The
predictors w tilt that distribution: its location by the first basis function, and its
shape by the others. L is a known factor, such as the likelihood of the row's outcome.
With two bins this is logistic regression, and with one bin a level it is multinomial.

References
----------
Chen, Xie and Qian (2011). Multiple imputation for missing values through conditional
semiparametric odds ratio models. Biometrics 67, 799-809.
"""

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

PRIOR_SCALE = 2.5  # of each slope's Cauchy prior: survives separation, spares big ones
FLAT = 1e-4  # the precision of each a_k, which only has to fix their common level
GROUP_VARIANCE = 0.25  # a first guess at that of the groups' effects, worth one group
MOST_STEPS = 50
COSTLY = 3e7  # rows times coefficients squared
STEPS_ON_KEPT = 3  # information that has not led to the mode by then is out of date


class OddsRatioModel:
    """The posterior of the coefficients, by Laplace's method, and draws from it.

    Basis function s is tilted by the first ``widths[s]`` predictors. ``groups`` has,
    for each predictor, -1 or the number of the set of random effects that it is in.
    """

    def __init__(
        self, basis: np.ndarray, widths: list[int], groups: np.ndarray
    ) -> None:
        self.basis = basis
        self.widths = widths
        self.bins = len(basis)
        ends = self.bins + np.cumsum(widths)
        self.blocks = [slice(e - w, e) for e, w in zip(ends, widths, strict=True)]
        self.groups = np.concatenate(
            [np.full(self.bins, -1), *(groups[:width] for width in widths)]
        )
        self.variances = np.full(groups.max(initial=-1) + 1, GROUP_VARIANCE)
        self.mode = np.zeros(len(self.groups))
        self.coefficients = self.mode
        self.visits = 0
        self.kept = np.empty((0, 0))  # the information, as it was last found

    def probabilities(
        self, coefficients: np.ndarray, w: np.ndarray, known: np.ndarray | None
    ) -> np.ndarray:
        """Return P(k | row i), as bins by rows."""
        slopes = np.zeros((len(self.blocks), w.shape[1]))
        for s, block in enumerate(self.blocks):
            slopes[s, : self.widths[s]] = coefficients[block]
        p = self.basis @ (slopes @ w.T)
        p += coefficients[: self.bins, None]
        p -= p.max(axis=0)
        np.exp(p, out=p)
        if known is not None:
            p *= known
        p /= p.sum(axis=0)
        return p

    def score(self, p: np.ndarray, w: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Return what was observed less what is expected, for each coefficient."""
        counts = np.bincount(observed, minlength=self.bins) - p.sum(axis=1)
        residuals = self.basis.T.take(observed, axis=1) - self.basis.T @ p
        tilts = zip(residuals @ w, self.widths, strict=True)
        return np.concatenate([counts, *(tilt[:width] for tilt, width in tilts)])

    def information(self, p: np.ndarray, w: np.ndarray) -> np.ndarray:
        """Return the upper triangle of the score's covariance."""
        bins = slice(self.bins)
        information = np.zeros((len(self.mode), len(self.mode)))
        information[bins, bins] = np.diag(p.sum(axis=1)) - p @ p.T
        expected = self.basis.T @ p
        for s, block in enumerate(self.blocks):
            w_s = w[:, : self.widths[s]]
            information[bins, block] = (p * (self.basis[:, [s]] - expected[s])) @ w_s
            second_moments = (self.basis[:, s:] * self.basis[:, [s]]).T @ p
            covariances = second_moments - expected[s:] * expected[s]
            for t, covariance in enumerate(covariances, start=s):
                w_t = w[:, : self.widths[t]]
                information[block, self.blocks[t]] = (w_s.T * covariance) @ w_t
        return information

    def can_keep_information(self, rows: int) -> bool:
        """Say whether this visit may start with the information of an earlier one.

        It is nearly all the work of a large model, and hardly changes as the chain
        settles. So there it is found afresh only at visits 1, 2, 4, 8 and so on.
        """
        is_due = self.visits.bit_count() == 1
        return rows * len(self.mode) ** 2 > COSTLY and not is_due

    def prior_precision(self) -> np.ndarray:
        """Return the normal prior whose pull at the present mode is the true one's."""
        precision = 2 / (PRIOR_SCALE**2 + self.mode**2)
        precision[: self.bins] = FLAT
        random = self.groups >= 0
        precision[random] = 1 / self.variances[self.groups[random]]
        return precision

    def draw_coefficients(
        self,
        w: np.ndarray,
        observed: np.ndarray,
        known: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        """Climb to the posterior's mode by Newton's method, and draw around it."""
        self.visits += 1
        first_time = self.visits == 1
        if first_time:
            self.mode[: self.bins] = np.log(
                np.bincount(observed, None, self.bins) + 0.5
            )
        # Later the last mode is a good start, and one step well within the spread of
        # the draw is enough.
        small_gain = 0.1 if first_time else len(self.mode) / 4
        rows = np.arange(len(observed))

        def log_posterior(at: np.ndarray, p: np.ndarray) -> float:
            return np.log(p[observed, rows] + 1e-300).sum() - precision @ at**2 / 2

        p = self.probabilities(self.mode, w, known)
        keep = self.can_keep_information(len(rows))
        for steps in range(MOST_STEPS):
            precision = self.prior_precision()
            score = self.score(p, w, observed) - precision * self.mode
            if not keep or steps >= STEPS_ON_KEPT:
                self.kept = self.information(p, w)
            upper = cholesky(self.kept + np.diag(precision), check_finite=False)
            root = dtrtri(upper)[0]  # root @ root.T is the posterior's covariance
            step = root @ (root.T @ score)
            if score @ step < small_gain and np.abs(step[self.bins :]).max() < 1:
                self.mode = self.mode + step
                break
            to_beat = log_posterior(self.mode, p)
            for _ in range(MOST_STEPS):
                p = self.probabilities(self.mode + step, w, known)
                if log_posterior(self.mode + step, p) >= to_beat:
                    break
                step /= 2
            self.mode = self.mode + step
        self.coefficients = self.mode + root @ rng.normal(size=len(self.mode))
        self.update_variances(root)

    def update_variances(self, root: np.ndarray) -> None:
        """Estimate each variance as the effects' sum of squares over their df."""
        for group, variance in enumerate(self.variances):
            effects = self.groups == group
            df = effects.sum() - np.sum(root[effects] ** 2) / variance
            squares = np.sum(self.mode[effects] ** 2)
            self.variances[group] = (squares + GROUP_VARIANCE) / (df + 1)

    def draw_bins(
        self, w: np.ndarray, known: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw a bin for each row, with the coefficients that were drawn last."""
        cumulative = self.probabilities(self.coefficients, w, known).cumsum(axis=0)
        return (rng.random(len(w)) > cumulative[:-1]).sum(axis=0)
