"""Put genes on a common scale."""

from typing import Any, NamedTuple

import numpy as np

from .._kernels.moments import group_moments


def standardise(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Centre `values` within groups and scale them, in place; a constant's scale is infinite."""
    _, means, squares = group_moments(values, codes)
    sd = np.sqrt(squares.sum(axis=0) / len(values))
    scale = np.where(sd > 1e-14 * np.abs(means).max(axis=0), sd, np.inf)
    for code, mean in enumerate(means):
        np.subtract(values, mean, out=values, where=(codes == code)[:, None])
    values /= scale
    return scale


class Scale(NamedTuple):
    """Genes' training means and variances: arrays of groups by genes."""

    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, codes: np.ndarray | None = None) -> "Scale":
        n, mean, squares = group_moments(values, codes)
        return cls(mean, squares / np.maximum(n, 1))

    def take(self, genes: Any) -> "Scale":
        return Scale(self.mean[:, genes], self.variance[:, genes])

    def mixed(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD to expect of a cohort with this mix of groups."""
        weights = np.bincount(codes, minlength=len(self.mean))[:, None] * np.isfinite(self.mean)
        weights = weights / np.maximum(weights.sum(axis=0), 1)
        mean = np.nansum(weights * self.mean, axis=0)
        return mean, np.sqrt(np.nansum(weights * (self.variance + (self.mean - mean) ** 2), axis=0))

    def impose(self, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Shift and stretch each gene of a cohort to the training mean and SD."""
        (own_mean,), (own_variance,) = Scale.of(values)
        mean, sd = self.mixed(codes)
        return (values - own_mean) * sd / np.where(
            own_variance > 0, own_variance, np.inf
        ) ** 0.5 + mean
