"""Survival curves in scikit-survival's form."""

from typing import Any

import numpy as np
from sksurv.functions import StepFunction


class SurvivalCurve(StepFunction):
    """A step function that stays level past the training follow-up, rather than raising."""

    def __call__(self, x: Any) -> Any:
        return super().__call__(np.minimum(x, self.x[-1]))
