"""The RadViz projection, and the best order of its anchors."""

from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data import Schema, fill_missing, gene_quantiles, split
from .._kernels.lanes import allocate
from .._kernels.threads import padded
from .._kernels.vizrank import score_orders


class UnitScale(NamedTuple):
    """Genes' training minimum, median and maximum."""

    low: np.ndarray
    median: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "UnitScale":
        return cls(*np.nan_to_num(gene_quantiles(values, [0.0, 0.5, 1.0])))

    def shares(self, values: np.ndarray) -> np.ndarray:
        """Each gene's pull on each sample: its value on [0, 1], over the sample's total."""
        span = np.where(self.high > self.low, self.high - self.low, np.inf)
        unit = np.clip((fill_missing(values, self.median) - self.low) / span, 0, 1)
        return unit / np.maximum(unit.sum(axis=1, keepdims=True), 1e-300)


def anchors(count: int) -> np.ndarray:
    """Points evenly round the unit circle, anticlockwise from (1, 0)."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def radviz(X: Any, training: Any = None) -> pd.DataFrame:
    """Project samples into a circle, each at the value-weighted mean of its genes' anchors.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_columns)
        The genes, whose anchors run anticlockwise from (1, 0) in column order.
    training : DataFrame or array-like, optional
        The samples on which genes are scaled to [0, 1], and that give the order; by default, `X`.
        Values beyond their range are clipped, and missing ones get their medians.

    Returns
    -------
    DataFrame
        Each sample's ``x`` and ``y``.

    Examples
    --------
    >>> from sksubtype.stats import radviz
    >>> radviz([[1.0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 1]]).round(2).abs().to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]
    """
    reference = split(X if training is None else training).pooled()
    table = Schema.of(reference).read(X, "radviz")
    points = UnitScale.of(reference.values).shares(table.values) @ anchors(len(table.genes))
    return pd.DataFrame(points, table.index, ["x", "y"])


@cache
def _layouts(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The anchor orders that differ by more than turning or mirroring, and their coordinates."""
    orders = np.array(
        [(0, *rest) for rest in permutations(range(1, size)) if rest[:1] <= rest[-1:]]
    )
    places = np.argsort(orders, axis=1)[np.resize(np.arange(len(orders)), padded(len(orders)))]
    x, y = (np.ascontiguousarray(side) for side in anchors(size)[places].T)
    return orders, x, y


def best_order(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, float]:
    """The best order of the columns, and its score. Rows are sorted by class, with `bounds`."""
    orders, x, y = _layouts(values.shape[1])
    shares, n = np.ascontiguousarray(UnitScale.of(values).shares(values)), len(values)
    scores, k = np.empty((1, x.shape[1])), min(max(n // (len(bounds) - 1), 1), n - 1)
    score_orders(shares, bounds, x, y, k, allocate(3 * n), scores)
    best = scores[0, : len(orders)].round(12).argmax()
    return orders[best], float(scores[0, best])
