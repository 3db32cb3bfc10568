"""Measures that weight patients by the inverse probability of being uncensored."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data import Outcome, check_risk, read_strata, split_outcome
from .._options import check_number
from ._concordance import pair_counts, share_of_pairs


def uncensored_before(outcome: Outcome) -> np.ndarray:
    """``G(t-)`` at each patient's time, where events leave before censorings that they tie with.

    It equals the share still at risk over ``KM(t-)``, and so is never zero.
    """
    _, place, leaving = np.unique(outcome.time, return_inverse=True, return_counts=True)
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - np.bincount(place, outcome.event) / at_risk)
    return (at_risk / (len(place) * np.append(1.0, survival[:-1])))[place]


def uno_index(
    y: np.ndarray, risk: ArrayLike, strata: ArrayLike | None = None, horizon: float | None = None
) -> float:
    """Uno's C: concordance with each pair weighted by ``1 / G(t-)**2``.

    ``G`` is the censoring curve of `y`, within each stratum, just before the pair's event.

    Parameters
    ----------
    y : structured array of shape (n_samples,)
        Event and time.
    risk : array-like of shape (n_samples,)
        Higher means an earlier event.
    strata : array-like of shape (n_samples,), optional
        Count only pairs within these, such as the subtypes.
    horizon : float, optional
        Count only events up to this time. Late events have large weights, so this steadies C.

    Returns
    -------
    float
        NaN, with a warning, if no pair is comparable.

    Examples
    --------
    >>> from sksubtype import make_outcome
    >>> from sksubtype.metrics import uno_index
    >>> round(uno_index(make_outcome([1, 2, 3, 4], [1, 0, 1, 1]), [4.0, 3.0, 1.0, 2.0]), 3)
    0.571
    """
    check_number("horizon", horizon, 0, optional=True)
    outcome = split_outcome(y)
    codes, weights = read_strata(strata, len(y)), np.zeros(len(y))
    for code in range(codes.max() + 1):
        weights[codes == code] = uncensored_before(outcome.take(codes == code)) ** -2
    weights[outcome.time > (np.inf if horizon is None else horizon)] = 0.0
    agreeing, comparable = pair_counts(outcome, check_risk(risk, len(y)), codes)
    return share_of_pairs(weights @ agreeing, weights @ comparable)


def supported_horizons(outcome: Outcome, wanted: Any) -> np.ndarray:
    """`wanted`, or the median event time, moved back if nobody is followed beyond it."""
    if wanted is None:
        wanted = np.median(outcome.time[outcome.event] if outcome.event.any() else outcome.time)
    for time in np.atleast_1d(wanted):
        check_number("horizon", time, 0)
    last = outcome.time.max()
    return np.minimum(np.atleast_1d(wanted), np.nextafter(last, 0))


def _weights_at(outcome: Outcome, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Who is event-free at `horizon`, and each patient's weight: 0 if censored before it."""
    free, before = outcome.time > horizon, uncensored_before(outcome)
    weights = outcome.event / before
    if free.any():
        weights[free] = 1 / before[free].max()
    return free, weights


def dynamic_auc(outcome: Outcome, risk: np.ndarray, codes: np.ndarray, horizon: float) -> float:
    """The chance that an event by `horizon` outranks a patient of its group who has had none."""
    free, weights = _weights_at(outcome, horizon)
    known = weights > 0
    classes = Outcome(free[known] * 1.0, ~free[known])
    agreeing, comparable = pair_counts(classes, risk[known], codes[known])
    return share_of_pairs(weights[known] @ agreeing, weights[known] @ comparable)


def brier_score(outcome: Outcome, survival: np.ndarray, horizon: float) -> float:
    """The weighted mean squared error of the predicted `survival` at `horizon`."""
    free, weights = _weights_at(outcome, horizon)
    return float(np.mean(weights * (free - survival) ** 2))
