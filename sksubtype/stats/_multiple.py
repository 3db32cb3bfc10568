"""Adjustment for many tests."""

import numpy as np
from statsmodels.stats.multitest import fdrcorrection


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg over all of `p` that is not NaN, in the shape of `p`."""
    q, tested = np.full(p.shape, np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = fdrcorrection(p[tested])[1]
    return q
