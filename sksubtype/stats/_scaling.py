"""Put genes on a common scale."""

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
