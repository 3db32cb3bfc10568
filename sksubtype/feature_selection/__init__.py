"""Gene selectors. Any one can stand in for any other."""

from ._barcode import BarcodeFilter
from ._cox import InteractionCoxSelector, UnivariateCoxSelector
from ._deg import DEGFilter
from ._marsa import MARSASelector
from ._quantile_logrank import QuantileLogrankSelector
from ._stability import StabilitySelector
from ._variance import VarianceFilter

__all__ = [
    "BarcodeFilter",
    "DEGFilter",
    "InteractionCoxSelector",
    "MARSASelector",
    "QuantileLogrankSelector",
    "StabilitySelector",
    "UnivariateCoxSelector",
    "VarianceFilter",
]
