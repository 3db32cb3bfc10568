"""What all estimators, all selectors and all risk models have in common."""

from .calibrated import CalibratedRiskModel
from .risk_model import RiskModel
from .selector import Selection, Selector, SurvivalSelector, choose, ranking
from .step import Step
from .transformer import Transformer

__all__ = [
    "CalibratedRiskModel",
    "RiskModel",
    "Selection",
    "Selector",
    "Step",
    "SurvivalSelector",
    "Transformer",
    "choose",
    "ranking",
]
