"""The statistics of one score in one set of patients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from .._data import Outcome
from ..metrics._concordance import concordance_influence
from ..stats._cox import CoxFit, CoxProblem
from ..stats._cox_fit import coefficient_table, likelihood_ratio_p
from ..stats._kaplan_meier import kaplan_meier
from ..stats._scaling import standardise

Rows = list[dict[str, Any]]
_Z = ndtri(0.975)


@dataclass(frozen=True)
class Patients:
    """Those whom a row of the tables describes. Every model has a baseline per subtype."""

    outcome: Outcome
    codes: np.ndarray
    covariates: np.ndarray
    score: np.ndarray  # from the genes alone
    group: np.ndarray

    def take(self, rows: np.ndarray) -> "Patients":
        codes = np.unique(self.codes[rows], return_inverse=True)[1]
        parts = self.covariates[rows], self.score[rows], self.group[rows]
        return Patients(self.outcome.take(rows), codes, *parts)

    def cox(self, *columns: np.ndarray) -> CoxFit:
        terms = np.column_stack([self.covariates[:, :0], *columns])
        return CoxProblem(self.outcome, terms, self.codes).fit(ph_test=True)

    @property
    def per_sd(self) -> np.ndarray:
        z = self.score[:, None].copy()
        standardise(z, self.codes)
        return z * np.sqrt(max(len(z) - 1, 1) / len(z))


def concordance_rows(patients: Patients, frozen: np.ndarray | None) -> Rows:
    """C of the genes; with covariates, of the clinical and combined refits and their difference."""
    risks = {"genes": patients.score}
    if patients.covariates.shape[1]:
        both = np.column_stack([patients.covariates, patients.score])
        for name, terms in (("clinical", patients.covariates), ("combined", both)):
            risks[name] = np.einsum("ij,j->i", terms, patients.cox(terms).coef)
    if frozen is not None:
        risks["frozen"] = frozen
    found = {
        name: concordance_influence(patients.outcome, np.array(risk), patients.codes)
        for name, risk in risks.items()
    }
    if "combined" in found:
        (a, a_influence), (b, b_influence) = found["combined"], found["clinical"]
        found["difference"] = a - b, a_influence - b_influence
    rows = []
    for name, (value, influence) in found.items():
        se, lowest = np.sqrt(influence @ influence), -1 if name == "difference" else 0
        lower, upper = np.clip([value - _Z * se, value + _Z * se], lowest, 1)
        rows.append({"model": name, "concordance": value, "se": se, "lower": lower, "upper": upper})
    return rows


def hazard_ratio_rows(patients: Patients) -> Rows:
    called = patients.take(patients.group != "unclassified")
    terms = {"per_sd": (patients, patients.per_sd), "group": (called, called.group == "high")}
    rows = []
    for name, (own, term) in terms.items():
        for adjusted in (False, True)[: 1 + bool(own.covariates.size)] if len(term) else ():
            fit = own.cox(own.covariates, term) if adjusted else own.cox(term)
            row = coefficient_table(fit).iloc[-1].drop("z")
            rows.append({"term": name, "adjusted": adjusted, **row})
    return rows


def significance_row(patients: Patients) -> dict[str, Any]:
    """Added value, a difference between subtypes, and proportional hazards."""
    base, full = (patients.cox(patients.covariates, *extra) for extra in ([], [patients.score]))
    gain, p_subtype = full.loglik - base.loglik, np.nan
    if patients.codes.any():
        own_sd = np.column_stack(
            [patients.score * (patients.codes == code) for code in range(patients.codes.max() + 1)]
        )
        standardise(own_sd, patients.codes)
        own_sd *= np.sqrt(np.bincount(patients.codes) / len(own_sd))
        common = patients.cox(patients.covariates, own_sd.sum(axis=1))
        apart = patients.cox(patients.covariates, own_sd)
        p_subtype = likelihood_ratio_p(apart.loglik - common.loglik, apart.df - common.df)
    return {
        "n": len(patients.score),
        "events": int(patients.outcome.event.sum()),
        "high_risk": float(np.mean(patients.group == "high")),
        "chi2_added": max(2 * gain, 0.0),
        "p_added": likelihood_ratio_p(gain, full.df - base.df),
        "p_subtype": p_subtype,
        "p_ph": patients.cox(patients.score).p_hazards,
    }


def calibration_rows(outcome: Outcome, predicted: np.ndarray, horizon: float) -> Rows:
    """Predicted against Kaplan-Meier survival at `horizon`, in thirds of the predicted risk."""
    thirds = np.searchsorted(np.quantile(-predicted, [1 / 3, 2 / 3]), -predicted)
    rows = []
    for third in np.unique(thirds):
        members = thirds == third
        curve = kaplan_meier(outcome.take(members))
        seen = curve.iloc[curve.index.searchsorted(horizon, "right") - 1]
        if horizon > outcome.time[members].max() and seen["survival"] > 0:
            seen = seen * np.nan
        rows.append(
            {"third": third + 1, "horizon": horizon, "n": int(members.sum())}
            | {"predicted": predicted[members].mean(), "observed": seen["survival"]}
            | {"lower": seen["lower"], "upper": seen["upper"]}
        )
    return rows


def pool(estimates: pd.DataFrame) -> dict[str, float]:
    """A random-effects mean of ``coef`` with errors ``se``, by Paule and Mandel's method."""
    from statsmodels.stats.meta_analysis import combine_effects

    with np.errstate(divide="ignore", invalid="ignore"):
        fit = combine_effects(estimates["coef"].to_numpy(), estimates["se"].to_numpy() ** 2, "pm")
    mean, se = fit.mean_effect_re, fit.sd_eff_w_re
    hr, lower, upper = np.exp([mean, mean - _Z * se, mean + _Z * se])
    return {
        "cohorts": len(estimates), "coef": mean, "se": se, "hr": hr, "hr_lower": lower,
        "hr_upper": upper, "p": 2 * ndtr(-abs(mean / se)), "tau2": fit.tau2, "i2": max(fit.i2, 0.0),
    }  # fmt: skip
