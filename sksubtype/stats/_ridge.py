"""Cox models whose slopes are a shared part plus each subtype's own, under Gaussian priors.

With features ``F``, the linear predictor has prior covariance
``v F F' ((1 - rho) + rho [same subtype])``. Fits over a grid of ``v`` and ``rho`` are averaged,
weighted by their Laplace evidence, so nothing is tuned by cross-validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, solve_triangular
from scipy.special import softmax

from .._data import Outcome
from .._kernels.risk_sets import risk_sets
from .._kernels.timeline import CENSORED, Timeline, timeline

#: The covariates' prior precision per squared SD: no shrinkage to speak of, yet a level with no
#: events keeps a finite coefficient.
_FLAT = 1e-6
_HOPELESS = 8.0  # log evidence this far below the best ends a walk up the variances


@dataclass(frozen=True)
class RidgeFit:
    """Evidence-weighted coefficients and hyperparameters."""

    coef: np.ndarray  # features by subtypes
    covariate_coef: np.ndarray
    variance: float
    rho: float
    log_evidence: float


def fit_ridge(
    features: np.ndarray,
    covariates: np.ndarray,
    outcome: Outcome,
    codes: np.ndarray,
    variances: Sequence[float],
    rhos: Sequence[float],
) -> RidgeFit:
    """Fit `features`, centred within subtype, with a baseline per subtype. `variances` ascend."""
    line = timeline(*outcome, codes)
    n_groups, q = len(line.strata) - 1, covariates.shape[1]
    spread = np.where(np.ptp(covariates, axis=0) > 0, covariates.std(axis=0), np.inf)
    plain = ((covariates - covariates.mean(axis=0)) / spread)[line.order]
    prior = _Prior(features, codes, line.order, n_groups)

    grid, evidence, parts, plains = [], [], [], []
    for rho in rhos if n_groups > 1 and features.size else rhos[:1]:
        root = prior.root(rho)
        solver = _Solver(np.hstack([plain, root]), line)
        for variance in variances if features.size else variances[:1]:
            precision = np.repeat([_FLAT, 1 / variance], [q, root.shape[1]])
            grid.append((variance, rho))
            evidence.append(solver.maximise(precision) + 0.5 * np.log(precision[q:]).sum())
            plains.append(solver.theta[:q] / spread)
            parts.append(prior.loadings(solver.theta[q:], root, rho))
            if evidence[-1] < max(evidence) - _HOPELESS and _falling(evidence, grid):
                break

    weights = softmax(evidence)
    variance, rho = weights @ np.array(grid)
    coef = prior.slopes(np.tensordot(weights, parts, axes=1))
    return RidgeFit(coef, weights @ np.array(plains), variance, rho, max(evidence))


def _falling(evidence: list[float], grid: list[tuple[float, float]]) -> bool:
    return len(grid) > 1 and grid[-2][1] == grid[-1][1] and evidence[-1] < evidence[-2]


class _Prior:
    """A square root of the prior covariance with at most as many columns as patients."""

    def __init__(self, features: np.ndarray, codes: np.ndarray, order: np.ndarray, n_groups: int):
        self.features, self.order = features, order
        self.member = np.eye(n_groups)[codes[order]]
        self.dual = features.shape[1] * n_groups > len(features)
        if self.dual:
            self.gram = (features @ features.T)[np.ix_(order, order)].astype(float)

    def _mixing(self, rho: float) -> np.ndarray:
        """``M``, where ``M M'`` is the correlation of a feature's slopes between subtypes."""
        k = self.member.shape[1]
        if rho == 0:
            return np.ones((k, 1))
        return cholesky((1 - rho) + rho * np.eye(k), lower=True)

    def root(self, rho: float) -> np.ndarray:
        mixed = self.member @ self._mixing(rho)
        if not self.dual:
            ordered = self.features[self.order]
            return np.hstack([ordered * column[:, None] for column in mixed.T])
        covariance = self.gram * (mixed @ mixed.T)
        # Centring makes it singular; the jitter lies where the features have no extent.
        covariance[np.diag_indices_from(covariance)] += 1e-9 * np.trace(self.gram) / len(mixed)
        covariance[np.diag_indices_from(covariance)] += 1e-100
        return cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)

    def loadings(self, theta: np.ndarray, root: np.ndarray, rho: float) -> np.ndarray:
        """Weights on the features (or on the patients, if dual) for each subtype."""
        mixing = self._mixing(rho)
        if not self.dual:
            return (mixing @ theta.reshape(mixing.shape[1], -1)).T
        weights = solve_triangular(root, theta, lower=True, trans="T", check_finite=False)
        return weights[:, None] * (self.member @ mixing @ mixing.T)

    def slopes(self, loadings: np.ndarray) -> np.ndarray:
        return self.features.T @ loadings[np.argsort(self.order)] if self.dual else loadings


class _Solver:
    """Newton's method that keeps its information matrix for as long as steps stay good."""

    def __init__(self, columns: np.ndarray, line: Timeline) -> None:
        self.columns, self.line = np.ascontiguousarray(columns), line
        self.event = line.kinds != CENSORED
        self.theta = np.zeros(columns.shape[1])
        self.info = self._information()

    def _information(self) -> np.ndarray:
        """The lower triangle of the information at `theta`."""
        if not self.theta.size:
            return np.empty((0, 0))
        _, expected, _, means = risk_sets(self.columns @ self.theta, self.line, self.columns)
        scaled = self.columns * np.sqrt(np.maximum(expected, 0.0))[:, None]
        info = blas.dsyrk(1.0, scaled.T, lower=1)
        if len(means):
            info = blas.dsyrk(-1.0, means.T, beta=1.0, c=info, lower=1, overwrite_c=1)
        return info

    def _objective(self, theta: np.ndarray, precision: np.ndarray) -> tuple[float, np.ndarray]:
        eta = self.columns @ theta
        loglik, expected, _, _ = risk_sets(eta, self.line, np.empty((len(eta), 0)))
        pull = precision * theta
        return loglik - 0.5 * pull @ theta, (self.event - expected) @ self.columns - pull

    def _factor(self, precision: np.ndarray) -> np.ndarray:
        hessian = self.info.copy(order="F")
        diagonal = np.einsum("ii->i", hessian)
        diagonal += precision + 1e-12 * np.abs(diagonal)
        return cholesky(hessian, lower=True, overwrite_a=True, check_finite=False)

    def maximise(self, precision: np.ndarray) -> float:
        """Move `theta` to the posterior mode; return its log density less ``log det H / 2``."""
        value, gradient = self._objective(self.theta, precision)
        if not self.theta.size:
            return value
        factor, previous = self._factor(precision), np.inf
        for _ in range(200):
            step = cho_solve((factor, True), gradient, check_finite=False)
            promise = step @ gradient
            if promise > 0.1 * previous:
                self.info = self._information()
                factor, previous = self._factor(precision), np.inf
                continue
            if promise < 1e-12:
                break
            for length in 0.5 ** np.arange(40):
                trial = self._objective(self.theta + length * step, precision)
                if trial[0] >= value - 1e-10 * abs(value):
                    break
            else:
                break
            self.theta, (value, gradient), previous = self.theta + length * step, trial, promise
        self.info = self._information()
        return value - np.log(np.diag(self._factor(precision))).sum()
