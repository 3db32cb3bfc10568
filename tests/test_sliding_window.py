import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import genes_of
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import survdiff

from sksubtype import QuantileLogrankSelector, SlidingWindowLogit, make_outcome
from sksubtype.datasets import make_subtype_survival


@pytest.fixture
def data():
    X, y = make_subtype_survival(90, 5, subtypes=1, n_specific=0, effect=0.8, random_state=0)
    X = genes_of(X).round(1)
    X.iloc[np.argmax(y["time"]), 1] = 40  # so that means and ranks disagree on the direction
    X.iloc[::11, 2] = np.nan
    return X, y


def logit(x, early, late):
    values, label = np.r_[x[early], x[late]], np.arange(len(early) + len(late)) < len(early)
    known = np.isfinite(values)
    return sm.Logit(label[known], sm.add_constant(values[known])).fit(disp=False)


def pools(y, size, skip=0, censored_early=False):
    order = np.argsort(y["time"])
    return (order if censored_early else order[y["event"][order]])[skip:][:size], order[::-1][:size]


@pytest.mark.filterwarnings("ignore:.*(separation|converge|overflow|divide)")
@pytest.mark.parametrize(
    ("scheme", "skip", "censored_early"),
    [("revolving", 0, False), ("sliding", 3, True), ("pairs", 0, False), ("bootstrap", 0, False)],
)
def test_hits_match_real_logistic_fits(data, scheme, skip, censored_early):
    X, y = data
    early, late = pools(y, 12, skip, censored_early)
    turns = [(start + np.arange(9)) % 12 for start in range(12)]
    pairs = {
        "revolving": [(t, turns[0]) for t in turns] + [(turns[0], t) for t in turns],
        "sliding": [(t, turns[0]) for t in turns[:4]],
        "pairs": [(a, b) for b in turns for a in turns],
        "bootstrap": list(zip(*np.random.RandomState(0).randint(12, size=(2, 15, 9)), strict=True)),
    }[scheme]
    options = {"scheme": scheme, "skip": skip, "censored_early": censored_early, "n_bootstrap": 15}
    model = SlidingWindowLogit(9, 12, 0.7, 3, **options).fit(X, y)
    for gene in X:
        fits = [logit(X[gene].to_numpy(), early[a], late[b]) for a, b in pairs]
        aucs = np.array([roc_auc_score(f.model.endog, f.fittedvalues.round(9)) for f in fits])
        assert (model.hits_.loc[gene] == (aucs > 0.7)).all()
        assert model.results_.loc[gene, "auc"] == pytest.approx(aucs.mean())
        assert (gene in model.genes_) == ((aucs > 0.7).sum() >= 3)


def test_models_and_leave_one_out_match_statsmodels(data):
    X, y = data
    model, (early, late) = SlidingWindowLogit(pool=30, k=5).fit(X, y), pools(y, 20)
    logits = []
    for gene in X:
        x = X[gene].to_numpy()
        fit, row = logit(x, early, late), model.summary_.loc[("all", gene)]
        assert_allclose(row[:4].astype(float), [*fit.params, fit.llr, fit.llr_pvalue], atol=1e-6)
        logits.append(fit.params[0] + fit.params[1] * X[gene].fillna(X[gene].median()))
        right = [
            (logit(x, early[early != i], late[late != i]).params @ [1, x[i]] > 0) == (i in early)
            for i in np.r_[early, late]
            if np.isfinite(x[i])
        ]
        assert model.leave_one_out_.loc[("all", gene), "accuracy"] == pytest.approx(np.mean(right))
    assert_allclose(model.predict(X), np.mean(logits, axis=0), atol=1e-6)
    assert_allclose(model.predict_proba(X)[:, 1], 1 / (1 + np.exp(-model.predict(X))))
    assert ((model.predict_group(X) == "high") == (model.predict(X) > model.cutoff_.item())).all()


def test_separation_gets_firth_s_estimate():
    y = make_outcome(np.arange(80.0), np.ones(80))
    model = SlidingWindowLogit().fit(pd.DataFrame({"g": np.arange(80) < 30}), y)
    # For a two-by-two table, Firth's estimate adds a half to each cell.
    assert model.summary_["slope"].item() == pytest.approx(2 * np.log(20.5 / 0.5))
    assert model.summary_["separated"].item()
    assert model.leave_one_out_["accuracy"].item() == 1


def test_windows_shrink_in_a_small_cohort(data):
    X, y = data
    with pytest.warns(UserWarning, match="pools of only 20, so its windows shrink to 10"):
        model = SlidingWindowLogit().fit(X[:40], make_outcome(y["time"][:40], np.ones(40)))
    assert model.hits_.shape == (5, 40)
    assert (model.get_support() == (model.results_["hits"] >= 10)).all()


def test_each_subtype_gets_its_own_genes():
    X, y = make_subtype_survival(400, 30, n_shared=0, n_specific=1, effect=1.5, random_state=0)
    found = SlidingWindowLogit(min_hits=60).fit(X, y).genes_by_subtype_
    assert {level: genes.tolist() for level, genes in found.items()} == {"A": ["g00"], "B": ["g01"]}


def test_quantile_logrank_matches_statsmodels():
    X, y = make_subtype_survival(101, 11, random_state=0)
    X.iloc[::6, 2], y["time"] = np.nan, y["time"].round()
    results = QuantileLogrankSelector().fit(X, y).results_
    for gene in results.index:
        rows = X[gene].notna().to_numpy()
        groups = X[rows].groupby("subtype")[gene].transform(pd.qcut, 4, labels=False)
        expected = survdiff(y["time"][rows], y["event"][rows], groups, strata=X["subtype"][rows])
        assert_allclose(results.loc[gene, ["statistic", "p"]], expected, atol=1e-9)


def test_a_small_subtype_does_not_flood_the_selection_with_noise():
    X, y = make_subtype_survival(
        230, 2000, subtypes=(200, 30), n_shared=0, n_specific=0, random_state=0
    )
    with pytest.warns(UserWarning, match="'B' fills pools"):
        assert len(SlidingWindowLogit().fit(X, y).genes_by_subtype_["B"]) < 20
