"""Portable gene signatures."""

from ._signature import Coverage, Signature

__all__ = ["Coverage", "Signature"]
