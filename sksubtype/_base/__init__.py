"""What all estimators, all selectors and all risk models have in common."""

from .risk_model import RiskModel
from .selector import Selection, Selector, SurvivalSelector, choose
from .step import Step

__all__ = ["RiskModel", "Selection", "Selector", "Step", "SurvivalSelector", "choose"]
