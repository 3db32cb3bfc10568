"""Gene selectors. Any one can stand in for any other."""

from ._cox import InteractionCoxSelector, UnivariateCoxSelector
from ._deg import DEGFilter
from ._variance import VarianceFilter

__all__ = ["DEGFilter", "InteractionCoxSelector", "UnivariateCoxSelector", "VarianceFilter"]
