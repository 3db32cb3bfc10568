"""The error of predicted class probabilities."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._data import listing


def generalized_brier_score(
    y_true: ArrayLike, proba: ArrayLike, labels: ArrayLike | None = None
) -> float:
    """``sum (Y - p)**2 / (2 n)`` over samples and classes: 0 is perfect and 1 the worst.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Class labels.
    proba : array-like of shape (n_samples, n_classes)
        As ``predict_proba`` gives; for two classes, the second column alone will do.
    labels : array-like of shape (n_classes,), optional
        The classes of those columns. By default a DataFrame's column names if they are the
        classes, and otherwise the sorted labels of `y_true`.

    Returns
    -------
    float

    Examples
    --------
    >>> from sksubtype.metrics import generalized_brier_score
    >>> generalized_brier_score(["AC", "SCC"], [[1.0, 0.0], [0.5, 0.5]])
    0.125
    """
    truth, p = np.asarray(y_true), np.asarray(proba, dtype=float)
    if labels is None:
        named = isinstance(proba, pd.DataFrame) and set(truth) <= set(proba.columns)
        labels = proba.columns if named else np.unique(truth)  # type: ignore[union-attr]
    p = np.column_stack([1 - p, p]) if p.ndim == 1 else p
    indicator = truth[:, None] == np.asarray(labels)
    if indicator.shape != p.shape or not indicator.any(axis=1).all():
        raise ValueError(
            f"proba has shape {p.shape}, for {len(truth)} samples of the classes "
            f"{listing(np.unique(truth))}. Name its columns with labels=."
        )
    if not ((p >= 0).all() and np.allclose(p.sum(axis=1), 1, atol=1e-3)):
        raise ValueError("Each row of proba must be probabilities that sum to 1.")
    return float(((indicator - p) ** 2).sum() / (2 * len(p)))
