"""Simulated cohorts with known prognostic genes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from sklearn.utils import check_random_state

from .._data import make_features, make_outcome
from .._options import check_number


def make_subtype_survival(
    n_samples: int = 200,
    n_genes: int = 500,
    *,
    subtypes: int | Sequence[float] = 2,
    n_shared: int = 2,
    n_specific: int = 2,
    n_opposite: int = 0,
    effect: float = 0.7,
    n_markers: int = 0,
    correlation: float = 0.3,
    block_size: int = 10,
    censoring: float = 0.3,
    return_truth: bool = False,
    random_state: Any = None,
) -> tuple[Any, ...]:
    """Simulate correlated genes and exponential survival times, with a slope per subtype.

    The prognostic genes come first: shared, then specific (subtype by subtype), then opposite.

    Parameters
    ----------
    n_samples, n_genes : int, default=200, 500
        The size of the cohort.
    subtypes : int or sequence of float, default=2
        How many subtypes of equal size, or their relative sizes. They are named ``A``, ``B`` and
        so on, and each has 1.3 times the baseline hazard of the one before.
    n_shared : int, default=2
        Genes with the same slope in every subtype.
    n_specific : int, default=2
        Genes, for each subtype, with a slope in that subtype alone.
    n_opposite : int, default=0
        Genes whose slope changes sign from each subtype to the next.
    effect : float, default=0.7
        The log hazard ratio per standard deviation. Signs alternate between genes.
    n_markers : int, default=0
        This many genes, from the first, rise by one standard deviation with each subtype.
    correlation : float, default=0.3
        The correlation of genes in the same block.
    block_size : int, default=10
        Genes per block. Consecutive genes lie in different blocks, as far as blocks last.
    censoring : float, default=0.3
        The expected share of censored patients.
    return_truth : bool, default=False
        Also return the true slopes.
    random_state : int or RandomState, optional
        The seed.

    Returns
    -------
    X : DataFrame
        ``subtype`` and genes with mean 8 and standard deviation 1.
    y : structured array of shape (n_samples,)
        Event and time.
    truth : DataFrame
        With `return_truth`: for each gene, ``coef_S`` for each subtype, and ``pattern``.

    Examples
    --------
    >>> from sksubtype.datasets import make_subtype_survival
    >>> X, y, truth = make_subtype_survival(n_shared=1, n_specific=1, return_truth=True)
    >>> truth.head(4)
          coef_A  coef_B   pattern
    gene
    g000     0.7     0.7    shared
    g001    -0.7     0.0  specific
    g002     0.0     0.7  specific
    g003     0.0     0.0      none
    """
    sizes = np.ones(subtypes) if isinstance(subtypes, int | np.integer) else np.array(subtypes)
    k = len(sizes)
    check_number("The number of subtypes", k, 1, 26)
    check_number("n_samples", n_samples, k, whole=True)
    check_number("n_genes", n_genes, max(n_shared + k * n_specific + n_opposite, 1), whole=True)
    check_number("correlation", correlation, 0, 1)
    check_number("block_size", block_size, 1, whole=True)
    check_number("censoring", censoring, 0, 0.99)
    rng = check_random_state(random_state)

    shares = np.cumsum(sizes) / sizes.sum()
    codes = rng.permutation(np.searchsorted(shares, (np.arange(n_samples) + 0.5) / n_samples))
    n_blocks = -(-n_genes // block_size)
    values = np.sqrt(1 - correlation) * rng.standard_normal((n_samples, n_genes))
    common = np.sqrt(correlation) * rng.standard_normal((n_samples, n_blocks))
    values += common[:, np.arange(n_genes) % n_blocks]

    planted = {
        "shared": np.ones((n_shared, k)),
        "specific": np.repeat(np.eye(k), n_specific, axis=0),
        "opposite": np.tile((-1.0) ** np.arange(k), (n_opposite, 1)),
        "none": np.zeros((n_genes - n_shared - k * n_specific - n_opposite, k)),
    }
    slopes = np.vstack(list(planted.values())) * (effect * (-1.0) ** np.arange(n_genes))[:, None]
    eta = (values @ slopes)[np.arange(n_samples), codes] + np.log(1.3) * codes
    y = exponential_outcome(eta, censoring, rng)

    values[:, :n_markers] += codes[:, None]
    names = np.array(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:k]))
    genes = pd.Index([f"g{j:0{len(str(n_genes - 1))}d}" for j in range(n_genes)])
    X = make_features(pd.DataFrame(values + 8.0, columns=genes), names[codes])
    if not return_truth:
        return X, y
    truth = pd.DataFrame(slopes + 0.0, genes.rename("gene"), [f"coef_{name}" for name in names])
    truth["pattern"] = np.repeat(list(planted), [len(part) for part in planted.values()])
    return X, y, truth


def exponential_outcome(eta: np.ndarray, censoring: float, rng: Any) -> np.ndarray:
    """Times with hazard ``exp(eta) / 50``, censored by an independent exponential time."""
    hazard = np.exp(eta) / 50
    death, dropout = rng.exponential(size=(2, len(eta)))
    death = death / hazard
    if not censoring:
        return make_outcome(death, np.ones(len(eta)))
    span = np.log(hazard.min()) - 30, np.log(hazard.max()) + 30
    rate = brentq(lambda r: np.mean(1 / (1 + hazard / np.exp(r))) - censoring, *span)
    dropout = dropout / np.exp(rate)
    return make_outcome(np.minimum(death, dropout), death <= dropout)
