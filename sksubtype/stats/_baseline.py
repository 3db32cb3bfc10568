"""Baseline hazards for a given linear predictor."""

from typing import NamedTuple

import numpy as np

from .._data import Outcome
from .._kernels.risk_sets import risk_sets
from .._kernels.timeline import timeline


class Baseline(NamedTuple):
    """A step function: the log cumulative hazard at a linear predictor of zero."""

    times: np.ndarray
    log_hazard: np.ndarray

    def at(self, times: np.ndarray | float) -> np.ndarray:
        steps = np.searchsorted(self.times, times, side="right")
        return np.concatenate([[-np.inf], self.log_hazard])[steps]


def fit_baseline(outcome: Outcome, eta: np.ndarray) -> Baseline:
    """Breslow's estimate with Efron's ties, as R's ``basehaz`` gives."""
    line = timeline(*outcome)
    _, _, log_steps, _ = risk_sets(eta[line.order], line, np.empty((len(eta), 0)))
    times = np.sort(outcome.time[outcome.event])
    return Baseline(times, np.logaddexp.accumulate(log_steps[::-1]))


def survival_curves(
    baselines: list[Baseline], codes: np.ndarray, eta: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Patients by `times`: ``exp(-H0(t) exp(eta))``, with the baseline that `codes` names."""
    log_hazard = np.array([line.at(times) for line in baselines])[codes] + eta[:, None]
    return np.exp(-np.exp(np.minimum(log_hazard, 700.0)))
