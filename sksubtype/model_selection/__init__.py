"""Cross-validation and benchmarks for censored outcomes."""

from ._benchmark import benchmark
from ._cross_val import cross_val_risk
from ._split import SurvivalKFold
from ._summary import Benchmark

__all__ = ["Benchmark", "SurvivalKFold", "benchmark", "cross_val_risk"]
