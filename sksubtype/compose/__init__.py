"""Combine steps, ours or anyone's."""

from ._on_genes import OnGenes
from ._per_subtype import PerSubtype
from ._select_on import SelectOn

__all__ = ["OnGenes", "PerSubtype", "SelectOn"]
