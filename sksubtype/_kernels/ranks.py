"""Ranks of values among their own kind, and among training values."""

import numpy as np

from . import kernel


@kernel
def impose_quantiles(values: np.ndarray, order: np.ndarray, quantiles: np.ndarray) -> None:
    """Replace each value by `quantiles`, interpolated at its mean rank within its row.

    `order` sorts the rows, with NaN last.
    """
    top = len(quantiles) - 1
    for i in range(len(values)):
        row, by_value = values[i], order[i]
        n = len(row)
        while n and np.isnan(row[by_value[n - 1]]):
            n -= 1
        start = 0
        for stop in range(1, n + 1):
            if stop == n or row[by_value[stop]] > row[by_value[start]]:
                place = 0.5 * top * (start + stop - 1) / (n - 1) if n > 1 else 0.5 * top
                below = int(place)
                rise = quantiles[min(below + 1, top)] - quantiles[below]
                for k in range(start, stop):
                    row[by_value[k]] = quantiles[below] + (place - below) * rise
                start = stop


@kernel
def look_up_ranks(
    values: np.ndarray, knots: np.ndarray, counts: np.ndarray, scores: np.ndarray,
    starts: np.ndarray,
) -> None:  # fmt: skip
    """Replace each value by ``scores[starts[gene] + knots below it + knots not above it]``.

    Rows are genes. Each row of `knots` ascends over its first ``counts[gene]`` entries.
    """
    n = values.shape[1]
    below = np.empty(n, dtype=np.uint32)
    for gene in range(len(values)):
        row, own, count = values[gene], knots[gene], counts[gene]
        if not count:
            row[:] = np.nan
            continue
        # All of a gene's searches advance together, so that none waits for its last comparison.
        below[:] = 0
        size = count
        while size > 1:
            half = np.uint32(size // 2)
            for i in range(n):
                below[i] += half * np.uint32(
                    own[np.uint64(below[i] + half - np.uint32(1))] < row[i]
                )
            size -= half
        for i in range(n):
            value = row[i]
            low = below[i] + (own[below[i]] < value)
            high = low + (low < count and own[low] == value)
            if high > low and high < count and own[high] == value:
                high = np.searchsorted(own[:count], value, side="right")
            if value == value:
                row[i] = scores[starts[gene] + low + high]
