"""The model to reach for."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._data import Outcome, Table
from .._options import check_choice, check_number
from ..preprocessing import RankNormalizer
from ..stats._ridge import fit_ridge
from ..stats._shorten import shorten
from ..stats._sparse_ridge import fit_sparse_ridge
from ._linear import RHOS, LinearRiskModel, shrunken_fit

MAX_PATIENTS = 15_000
#: The first is next to nothing, which lets large effects stand alone in a big cohort.
_VARIANCES = (0.002, 0.03, 0.1, 0.3, 1.0, 3.0)


class SubtypeRidgeCox(LinearRiskModel):
    """A Cox model of all genes that learns how dense the signal is and how much subtypes share.

    Every gene has a small slope, which is a shared part plus each subtype's own. A few genes may
    also have a large one. The data weigh these accounts, so nothing needs tuning or selecting.
    Covariates are not penalised. A fit is deterministic, and takes at most 15,000 patients.

    Parameters
    ----------
    max_genes : int, optional
        Reproduce the model's risks as well as possible with at most this many non-redundant genes.
    normalize : bool, default=True
        Replace each gene by its normal scores, as :class:`RankNormalizer` does.
    sparse : bool, default=True
        Allow large effects; if false, this is a plain ridge.
    cutoff, slopes, horizon, by_subtype
        As in :class:`CoxRiskScore`.

    Attributes
    ----------
    coef_ : DataFrame
        Log hazard ratios per unit of normalised expression: genes by subtypes.
    genes_ : ndarray
        The genes with a slope, from the most important.
    sharing_ : float
        The share of effects that subtypes have in common, from 0 to 1. Near 0.5, the data may
        simply be silent on it.
    large_effect_ : Series
        For each gene, the posterior probability of a large effect.
    covariate_coef_, summary_, cutoff_
        As in :class:`CoxRiskScore`.

    Examples
    --------
    >>> from sksubtype import SubtypeRidgeCox
    >>> from sksubtype.datasets import make_subtype_survival
    >>> X, y = make_subtype_survival(300, n_shared=1, n_specific=1, effect=1, random_state=0)
    >>> sorted(SubtypeRidgeCox(max_genes=3).fit(X, y).genes_)
    ['g000', 'g001', 'g002']
    """

    def __init__(
        self,
        max_genes: int | None = None,
        *,
        normalize: bool = True,
        sparse: bool = True,
        cutoff: str | float | tuple[str, float] = "mean",
        slopes: str = "subtype",
        horizon: float | None = None,
        by_subtype: bool = True,
    ) -> None:
        self.max_genes = max_genes
        self.normalize = normalize
        self.sparse = sparse
        self.cutoff = cutoff
        self.slopes = slopes
        self.horizon = horizon
        self.by_subtype = by_subtype

    def _read_training(self, X: Any, y: Any) -> tuple[Table, Any]:
        table, outcome = super()._read_training(X, y)
        check_number("The number of patients", len(table.values), 1, MAX_PATIENTS)
        self.normalizer_ = None
        if self.normalize:
            # A hundred quantiles lose nothing that matters, and keep a saved signature small.
            self.normalizer_ = RankNormalizer(100)
            self.normalizer_._learn(table, None)
            self.normalizer_._finish_fit(table.pooled())
        return self._normalised(table), outcome

    def _read(self, X: Any) -> Table:
        return self._normalised(super()._read(X))

    def _normalised(self, table: Table) -> Table:
        if self.normalizer_ is None:
            return table
        return replace(table, values=self.normalizer_._apply(table))

    def _fit_slopes(
        self, z: np.ndarray, covariates: np.ndarray, table: Table, outcome: Outcome
    ) -> tuple[np.ndarray, np.ndarray]:
        check_number("max_genes", self.max_genes, 0, whole=True, optional=True)
        check_choice("slopes", self.slopes, ("subtype", "shared"))
        count = int(np.isfinite(self.scale_).sum())
        if self.sparse and count:
            variances, rhos = (
                [v / count for v in _VARIANCES],
                RHOS if self.slopes == "subtype" else RHOS[:1],
            )
            fit, chance = fit_sparse_ridge(z, covariates, outcome, table.codes, variances, rhos)
        else:
            fit = shrunken_fit(z, covariates, table, outcome, None, self.slopes)
            chance = np.zeros(z.shape[1])
        coef, plain = fit.coef, fit.covariate_coef
        if self.max_genes is not None and self.max_genes < count:
            coef = shorten(z, coef, table.codes, self.max_genes)
            if self.slopes == "shared":
                coef[:] = (coef @ np.bincount(table.codes) / len(z))[:, None]
            # The covariates take back what the dropped genes had explained in their place.
            score = (z @ coef)[np.arange(len(z)), table.codes]
            plain = fit_ridge(
                z[:, :0], covariates, outcome, table.codes, [1.0], [0.0], score
            ).covariate_coef
        importance = coef**2 @ np.bincount(table.codes)
        best = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
        self.genes_ = table.genes[best].to_numpy(dtype=object)
        self.sharing_ = float(1 - fit.rho)
        self.large_effect_ = pd.Series(chance, table.genes.rename("gene"))
        return coef, plain
