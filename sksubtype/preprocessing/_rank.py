"""Normal scores from each gene's training distribution."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from .._base import Transformer
from .._data import Table
from .._kernels.ranks import look_up_ranks
from .._options import check_number


class RankNormalizer(Transformer):
    """Map each gene through its training distribution to normal scores.

    Rank ``r`` of ``n`` training values becomes the normal quantile at ``r / (n + 1)``; ties share
    their mean rank, and a new value ranks halfway between its neighbours. Outliers and any rising
    transformation of a gene then make no difference.

    Parameters
    ----------
    n_quantiles : int, default=1000
        With more training samples than this, keep this many evenly spaced ones for each gene.

    Attributes
    ----------
    quantiles_ : ndarray of shape (n_genes, n_quantiles)
        The kept values, ascending, with NaN last.

    Examples
    --------
    >>> from sksubtype import RankNormalizer
    >>> RankNormalizer().fit_transform([[1.0], [2.0], [5000.0]]).round(2).ravel().tolist()
    [-0.67, 0.0, 0.67]
    """

    def __init__(self, n_quantiles: int = 1000) -> None:
        self.n_quantiles = n_quantiles

    def _learn(self, table: Table, y: Any) -> None:
        check_number("n_quantiles", self.n_quantiles, 2, whole=True)
        self.quantiles_ = order_statistics(table.values, self.n_quantiles)

    def _apply(self, table: Table) -> np.ndarray:
        return normal_scores(table.values, self.quantiles_)


def order_statistics(values: np.ndarray, size: int) -> np.ndarray:
    """Each gene's sorted values as a row, thinned evenly to at most `size`."""
    knots = np.array(values.T, order="C")
    knots.sort(axis=1)
    if knots.shape[1] > size:
        counts = np.maximum((knots == knots).sum(axis=1), size)
        places = np.outer(counts + 1, np.arange(1, size + 1) / (size + 1))
        knots = np.take_along_axis(knots, np.rint(places).astype(int) - 1, axis=1)
    return knots.astype(float, copy=False)


def normal_scores(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """`values` (patients by genes) as normal scores among each gene's row of `quantiles`."""
    counts = (quantiles == quantiles).sum(axis=1)
    sizes, which = np.unique(counts, return_inverse=True)
    tables = [ndtri(np.arange(1, 2 * size + 2) / (2 * size + 2)) for size in sizes]
    starts = np.cumsum([0, *map(len, tables)])[which]
    scores = np.array(values.T, dtype=float, order="C")
    knots = np.require(quantiles, float, ["C", "W"])
    look_up_ranks(scores, knots, counts, np.concatenate([[], *tables]), starts)
    return scores.T
