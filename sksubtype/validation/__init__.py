"""Does a signature hold? External cohorts and null distributions."""

from ._permutation import PermutationResult, permutation_test
from ._validate import Validation, validate

__all__ = ["PermutationResult", "Validation", "permutation_test", "validate"]
