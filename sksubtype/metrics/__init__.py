"""Measures of predictive performance, and scorers that compute them within subtype."""

from ._concordance import concordance_index
from ._scorers import concordance_scorer

__all__ = ["concordance_index", "concordance_scorer"]
