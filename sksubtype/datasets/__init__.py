"""Real and simulated cohorts."""

from ._breast import load_breast_er
from ._simulate import make_subtype_survival

__all__ = ["load_breast_er", "make_subtype_survival"]
