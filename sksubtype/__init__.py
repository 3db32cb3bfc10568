"""Find and validate prognostic gene signatures, within and across tumour subtypes."""

from . import datasets, metrics, model_selection, recipes, signature, stats, validation
from ._data import make_features, make_outcome
from ._version import __version__
from .compose import OnGenes, PerSubtype, SelectOn
from .feature_selection import (
    BarcodeFilter,
    DEGFilter,
    GeneRankSelector,
    InteractionCoxSelector,
    MARSASelector,
    MSDSelector,
    QuantileLogrankSelector,
    StabilitySelector,
    UnivariateCoxSelector,
    VarianceFilter,
    VizRankSelector,
)
from .models import (
    CentroidRiskClassifier,
    CoxRiskScore,
    PCACoxRiskScore,
    SlidingWindowLogit,
    SubtypeRidgeCox,
    predict_group,
    predict_survival,
)
from .preprocessing import (
    Barcoder,
    HousekeepingNormalizer,
    LogCPM,
    ProbeCollapser,
    QuantileNormalizer,
    RankNormalizer,
)
from .signature import Signature

__all__ = [
    "BarcodeFilter",
    "Barcoder",
    "CentroidRiskClassifier",
    "CoxRiskScore",
    "DEGFilter",
    "GeneRankSelector",
    "HousekeepingNormalizer",
    "InteractionCoxSelector",
    "LogCPM",
    "MARSASelector",
    "MSDSelector",
    "OnGenes",
    "PCACoxRiskScore",
    "PerSubtype",
    "ProbeCollapser",
    "QuantileLogrankSelector",
    "QuantileNormalizer",
    "RankNormalizer",
    "SelectOn",
    "Signature",
    "SlidingWindowLogit",
    "StabilitySelector",
    "SubtypeRidgeCox",
    "UnivariateCoxSelector",
    "VarianceFilter",
    "VizRankSelector",
    "__version__",
    "datasets",
    "make_features",
    "make_outcome",
    "metrics",
    "model_selection",
    "predict_group",
    "predict_survival",
    "recipes",
    "signature",
    "stats",
    "validation",
]
