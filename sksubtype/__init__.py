"""Find and validate prognostic gene signatures, within and across tumour subtypes."""

from . import datasets, metrics, model_selection, recipes, stats
from ._data import make_features, make_outcome
from ._version import __version__
from .feature_selection import (
    DEGFilter,
    InteractionCoxSelector,
    UnivariateCoxSelector,
    VarianceFilter,
)
from .models import CoxRiskScore, PCACoxRiskScore, predict_group, predict_survival

__all__ = [
    "CoxRiskScore",
    "DEGFilter",
    "InteractionCoxSelector",
    "PCACoxRiskScore",
    "UnivariateCoxSelector",
    "VarianceFilter",
    "__version__",
    "datasets",
    "make_features",
    "make_outcome",
    "metrics",
    "model_selection",
    "predict_group",
    "predict_survival",
    "recipes",
    "stats",
]
