"""Ready-made pipelines: each paper's as published, unfitted."""

from sklearn.pipeline import Pipeline

from .feature_selection import DEGFilter, InteractionCoxSelector, VarianceFilter
from .models import PCACoxRiskScore

__all__ = ["cox_filter"]


def cox_filter(fdr: float = 0.05) -> Pipeline:
    """The Cox-model filter of Tian et al.

    It keeps genes that vary and that differ between subtypes, tests each subtype's slope under one
    baseline hazard by Wald's test, adjusts each subtype's tests apart, and scores the survivors
    by principal components. These choices report more false genes than this package's defaults.

    Parameters
    ----------
    fdr : float, default=0.05
        The false discovery rate of the Cox filter.

    Returns
    -------
    Pipeline
        With the steps ``var``, ``deg``, ``select`` and ``risk``.

    Examples
    --------
    >>> from sksubtype import recipes
    >>> from sksubtype.datasets import load_breast_er
    >>> X, y = load_breast_er()
    >>> len(recipes.cox_filter().fit(X, y)["select"].genes_) > 0
    True
    """
    select = InteractionCoxSelector(
        fdr, test="wald", stratify=False, min_events=1, adjust="subtype", specific="paper"
    )
    return Pipeline(
        [
            ("var", VarianceFilter(min_sd=0.1)),
            ("deg", DEGFilter(fdr=0.05)),
            ("select", select),
            ("risk", PCACoxRiskScore(n_components=0.95, cutoff="mean")),
        ]
    )
