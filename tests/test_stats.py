import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sksurv.metrics import concordance_index_censored

from sksubtype import make_outcome
from sksubtype.metrics import concordance_index
from sksubtype.stats import cox_fit, logrank, moderated_t, optimal_cutoff


def test_cox_fit_matches_r(r_cohort, r_answers):
    X, y = r_cohort
    result, expected = cox_fit(X.drop(columns=["binary", "gappy"]), y), r_answers["multivariable"]
    assert result.index[1] == "clinical__stage[II]"
    assert_allclose(result[["coef", "se", "p", "hr_lower", "hr_upper"]], expected["table"], 1e-6)
    assert_allclose([result.attrs["loglik_null"], result.attrs["loglik"]], expected["loglik"])
    assert result.attrs["p_ph"] == pytest.approx(expected["ph"], rel=1e-5)


def test_cox_fit_flags_terms_without_an_estimate(r_cohort):
    X, y = r_cohort
    X = X[["subtype", "specific"]].assign(twin=2 * X["specific"], spared=0.0)
    X.loc[np.flatnonzero(~y["event"])[:5], "spared"] = 1.0
    result = cox_fit(X, y, stratify=False)
    assert result["status"].tolist() == ["ok", "ok", "ok", "collinear", "infinite"]
    assert result.loc["spared", "coef"] == -np.inf
    assert np.isfinite(cox_fit(X, y, firth=True).loc["spared", "hr_upper"])


@pytest.mark.parametrize("case", ["two", "missing", "equal_variances", "three"])
def test_moderated_t_matches_limma(r_answers, case):
    expected = r_answers["limma"][case]
    result = moderated_t(np.array(expected["values"], dtype=float), expected["groups"])
    assert_allclose(result.iloc[:, 1], expected["statistic"], rtol=1e-8, atol=1e-10)
    assert_allclose(result[["p", "q"]].T, [expected["p"], expected["q"]], rtol=1e-8)
    if case != "three":
        assert_allclose(result["log_fc"], expected["log_fc"], atol=1e-10)


def test_moderated_t_follows_category_order(planted):
    X, _ = planted
    flipped = X.assign(subtype=pd.Categorical(X["subtype"], ["unused", "B", "A"]))
    assert_allclose(moderated_t(flipped)["log_fc"], -moderated_t(X)["log_fc"])


def test_logrank_matches_r(r_cohort, r_answers):
    (X, y), expected = r_cohort, r_answers["logrank"]
    plain = logrank(y, X["clinical__stage"])
    assert (plain.statistic, plain.df) == (pytest.approx(expected["plain"]), 2)
    assert_allclose(plain.expected, expected["expected"])
    within = logrank(y, X["clinical__stage"], X["subtype"])
    assert within.statistic == pytest.approx(expected["within"])


def test_logrank_with_nothing_to_compare(r_cohort):
    X, y = r_cohort
    assert logrank(y, np.zeros(len(y))).p == 1
    assert logrank(y, X["subtype"], X["subtype"]).p == 1


def test_concordance_matches_r(r_cohort, r_answers):
    (X, y), expected = r_cohort, r_answers["concordance"]
    assert concordance_index(y, X["clinical__age"]) == pytest.approx(expected["plain"])
    within = concordance_index(y, X["clinical__age"], X["subtype"])
    assert within == pytest.approx(expected["within"])


@pytest.mark.parametrize("seed", range(20))
def test_concordance_matches_scikit_survival(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(10, 400)
    y = make_outcome(rng.integers(0, 2 + seed**2, n), rng.random(n) < 0.6)
    risk = rng.normal(size=n).round(seed % 4)
    expected = concordance_index_censored(y["event"], y["time"], risk)[0]
    assert concordance_index(y, risk) == pytest.approx(expected, abs=1e-12)


def test_concordance_without_pairs_says_why():
    with pytest.warns(UserWarning, match="No pair of patients is comparable"):
        assert np.isnan(concordance_index(make_outcome([1, 2], [0, 1]), [1, 2]))


def test_optimal_cutoff_matches_maxstat(r_cohort, r_answers):
    X, y = r_cohort
    for name, expected in r_answers["maxstat"].items():
        assert_allclose(optimal_cutoff(y, X[name]), expected, rtol=1e-9)
    assert optimal_cutoff(y, np.ones(len(y))).p == 1


def test_the_corrected_p_is_calibrated():
    rng = np.random.default_rng(0)
    y = make_outcome(rng.exponential(size=200), rng.random(200) < 0.7)
    assert (
        0.025 < np.mean([optimal_cutoff(y, rng.random(200)).p < 0.05 for _ in range(1000)]) < 0.065
    )
