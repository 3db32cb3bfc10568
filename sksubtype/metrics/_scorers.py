"""Scorers: plain ``scoring=`` callables, for which greater is better."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data import read_subtype
from ._concordance import concordance_index


@dataclass(frozen=True)
class Scorer:
    """Base of the scorers, which read the subtype from ``X``."""

    by_subtype: bool

    def _strata(self, X: Any) -> np.ndarray | None:
        return read_subtype(X)[1] if self.by_subtype else None


@dataclass(frozen=True)
class ConcordanceScorer(Scorer):
    def __call__(self, estimator: Any, X: Any, y: np.ndarray) -> float:
        return concordance_index(y, estimator.predict(X), self._strata(X))


def concordance_scorer(by_subtype: bool = True) -> ConcordanceScorer:
    """A scorer of Harrell's C, for any model whose ``predict`` is a risk.

    Parameters
    ----------
    by_subtype : bool, default=True
        Compare only patients of the same subtype, so that the label itself earns nothing.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``.

    Examples
    --------
    >>> from sksubtype import CoxRiskScore
    >>> from sksubtype.datasets import load_breast_er
    >>> from sksubtype.metrics import concordance_scorer
    >>> X, y = load_breast_er()
    >>> labels = X[["subtype"]]
    >>> concordance_scorer()(CoxRiskScore().fit(labels, y), labels, y)
    0.5
    """
    return ConcordanceScorer(by_subtype)
