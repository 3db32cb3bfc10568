"""Real and simulated cohorts."""

from ._breast import load_breast_er
from ._geo import fetch_geo
from ._simulate import make_subtype_survival

__all__ = ["fetch_geo", "load_breast_er", "make_subtype_survival"]
