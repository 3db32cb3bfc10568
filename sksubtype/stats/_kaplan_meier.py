"""Kaplan-Meier curves."""

import numpy as np
import pandas as pd

from .._data import Outcome


def kaplan_meier(outcome: Outcome) -> pd.DataFrame:
    """``survival`` and its 95% log-log band, indexed by time from a first row of ones at 0."""
    from sksurv.nonparametric import kaplan_meier_estimator

    with np.errstate(divide="ignore", invalid="ignore"):
        times, survival, band = kaplan_meier_estimator(
            outcome.event, outcome.time, conf_type="log-log"
        )
    steps = np.vstack([np.ones(3), np.column_stack([survival, *band])])
    return pd.DataFrame(steps, np.append(0.0, times), ["survival", "lower", "upper"])
