"""Cross-validation for censored outcomes."""

from ._split import SurvivalKFold

__all__ = ["SurvivalKFold"]
