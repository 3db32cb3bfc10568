"""Mimic a many-gene linear predictor with a few genes."""

import numpy as np

_RIDGE = 0.5  # added to the genes' correlation matrix, which few patients estimate badly
_REDUNDANT = 0.9  # a gene this correlated with a chosen one is never added
_NEGLIGIBLE = 1e-3  # a gain, relative to all gains so far, that is not worth a gene


def shorten(z: np.ndarray, coef: np.ndarray, codes: np.ndarray, max_genes: int) -> np.ndarray:
    """Slopes (genes by subtypes) on at most `max_genes` genes that come closest to `coef`.

    The distance is ``(b - coef)' (R + I / 2) (b - coef)``, summed over patients' subtypes, where
    ``R`` is the correlation of `z`, which is standardised within subtype. Genes are added one at a
    time by how much they reduce it, so one that repeats those chosen adds little. The target is
    the model's own prediction, which is far less noisy than the outcome.
    """
    n, sizes = len(z), np.bincount(codes)
    risks = z @ coef
    wanted = z.T @ risks / n + _RIDGE * coef
    rest, pivots = wanted.copy(), np.einsum("ij,ij->j", z, z) / n + _RIDGE
    allowed, factor = z.any(axis=0), np.empty((max_genes, len(coef)))
    chosen: list[int] = []
    gained = 0.0
    while len(chosen) < max_genes and allowed.any():
        gains = np.where(allowed, rest**2 @ sizes / pivots, -1.0)
        best, step = int(gains.argmax()), len(chosen)
        if gains[best] <= _NEGLIGIBLE * gained:
            break
        column = z.T @ z[:, best] / n
        allowed &= np.abs(column) <= _REDUNDANT
        column[best] += _RIDGE
        # One more row of a Cholesky factor takes the gene out of what is left to explain.
        factor[step] = (column - factor[:step, best] @ factor[:step]) / np.sqrt(pivots[best])
        rest -= np.outer(factor[step], rest[best] / np.sqrt(pivots[best]))
        pivots = np.maximum(pivots - factor[step] ** 2, 1e-9)
        chosen, gained = [*chosen, best], gained + gains[best]
    own, short = z[:, chosen], np.zeros_like(coef)
    short[chosen] = np.linalg.solve(own.T @ own / n + _RIDGE * np.eye(len(chosen)), wanted[chosen])
    return short
