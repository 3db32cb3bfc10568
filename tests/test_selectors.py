import numpy as np
import pandas as pd
import pytest
from helpers import genes_of

from sksubtype import (
    DEGFilter,
    InteractionCoxSelector,
    StabilitySelector,
    UnivariateCoxSelector,
    VarianceFilter,
)
from sksubtype.datasets import make_subtype_survival
from sksubtype.stats import cox_screen


def test_interaction_selector_finds_planted_genes(planted):
    selector = InteractionCoxSelector(fdr=0.0005).fit(*planted)
    pd.testing.assert_frame_equal(selector.results_, cox_screen(*planted, fdr=0.0005))
    found = {level: set(genes) for level, genes in selector.genes_by_subtype_.items()}
    assert found == {"A": {"g00", "g01", "g02"}, "B": {"g00", "g01", "g03"}}


def test_interaction_selector_needs_subtypes(planted):
    with pytest.raises(ValueError, match="needs two or more subtypes"):
        InteractionCoxSelector().fit(genes_of(planted[0]), planted[1])


def test_k_overrides_thresholds_and_breaks_ties_by_name(planted):
    X, y = planted
    X = X[["subtype", "g10"]].assign(z=X["g00"], a=X["g00"], flat=1.0)
    assert UnivariateCoxSelector(fdr=0, k=1).fit(X, y).genes_.tolist() == ["a"]
    assert UnivariateCoxSelector(k=99).fit(X, y).genes_.tolist() == ["g10", "z", "a"]


def test_markers_of_a_deadlier_subtype_pass_only_when_pooled():
    X, y = make_subtype_survival(300, 30, n_shared=0, n_specific=0, n_markers=10, random_state=1)
    y["time"][X["subtype"] == "B"] /= 6
    assert len(UnivariateCoxSelector().fit(X, y).genes_) == 0
    assert len(UnivariateCoxSelector(by_subtype=False).fit(X, y).genes_) >= 8


def test_variance_rules_match_pandas():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(6, rng.uniform(0, 2, 200), (31, 200))).mask(
        rng.random((31, 200)) < 0.1
    )
    selector = VarianceFilter(0.5, min_iqr=1, expressed_above=6.6).fit(X)
    iqr, expressed = X.quantile(0.75) - X.quantile(0.25), (X > 6.6).sum() / X.count()
    np.testing.assert_allclose(selector.results_.T, [X.std(), iqr, expressed])
    assert (selector.get_support() == (X.std() >= 0.5) & (iqr > 1) & (expressed > 0.25)).all()


def test_deg_filter_contrasts_labels_when_given_them():
    X, y = make_subtype_survival(n_markers=2, random_state=0)
    assert DEGFilter(k=2).fit(X, y).genes_.tolist() == ["g000", "g001"]
    assert DEGFilter(k=1).fit(X, X["g077"] > 8).genes_.tolist() == ["g077"]
    assert len(DEGFilter(min_log_fc=3).fit(X).genes_) == 0


def test_stability_keeps_true_genes_and_drops_lucky_ones():
    X, y = make_subtype_survival(400, 300, n_specific=1, effect=1, correlation=0, random_state=0)
    inner = InteractionCoxSelector(k=8)
    stable = StabilitySelector(inner, threshold=0.8, n_subsamples=30).fit(X, y)
    assert len(inner.fit(X, y).genes_) == 8
    assert stable.genes_.tolist() == ["g000", "g001", "g002", "g003"]
    assert stable.genes_by_subtype_["B"].tolist() == ["g000", "g001", "g003"]
    assert stable.results_["frequency"].sum() == pytest.approx(8)
