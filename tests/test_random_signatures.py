from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import robust_z
from numpy.testing import assert_allclose
from scipy.cluster.vq import kmeans2, vq
from scipy.stats import kstest, percentileofscore, rankdata
from statsmodels.duration.survfunc import survdiff

from sksubtype import Signature
from sksubtype.datasets import make_subtype_survival
from sksubtype.validation import random_signatures, validate
from sksubtype.validation._gene_sets import GeneSets


def noise(seed, n_genes=113):
    return make_subtype_survival(
        147, n_genes, n_shared=0, n_specific=0, correlation=0, random_state=seed
    )


def test_every_set_matches_scipy():
    cohorts = [make_subtype_survival(61 + seed, 7, random_state=seed) for seed in range(3)]
    scaled, expected = [robust_z(X) for X, _ in cohorts], {}
    for genes in map(list, combinations(scaled[0], 3)):
        z = scaled[0][genes].to_numpy()
        total = z @ np.sign(np.corrcoef(z.T)[0])
        start = np.array(
            [z[total <= total.mean()].mean(axis=0), z[total > total.mean()].mean(axis=0)]
        )
        centres = kmeans2(z, start, iter=50, minit="matrix")[0]
        expected[tuple(genes)] = [
            survdiff(y["time"], y["event"], vq(own[genes], centres)[0], strata=X["subtype"])[0]
            for own, (X, y) in zip(scaled, cohorts, strict=True)
        ]
    table, own = np.array(list(expected.values())), ("g0", "g1", "g5")
    found = random_signatures(*cohorts[0], signature=own[::-1], cohorts=cohorts[1:], min_share=0)
    assert_allclose(np.sort(found.statistics, axis=0), np.sort(table, axis=0), rtol=1e-5)
    percentiles = [
        percentileofscore(*pair, kind="mean") for pair in zip(table.T, expected[own], strict=True)
    ]
    assert_allclose(found.summary["percentile"], percentiles)
    products = ((rankdata(table[:, 1:], axis=0) - 0.5) / 35).prod(axis=1)
    assert found.validation_score == pytest.approx(products[list(expected).index(own)])
    assert found.validation_percentile == pytest.approx(
        percentileofscore(products, found.validation_score, "mean")
    )
    holding = ["g2" in genes for genes in expected]
    assert found.enrichment.loc["g2"].tolist() == pytest.approx(
        [15, (table[holding, 0] > 3.8415).mean()]
    )


@pytest.mark.parametrize(
    ("n_genes", "size", "count"), [(12, 4, 400), (20, 4, 900), (5000, 9, 900), (113, 110, 500)]
)
def test_sets_are_distinct_and_even(n_genes, size, count):
    sets = GeneSets(n_genes, size, count, 0).chunk(0, count)
    assert len(set(map(tuple, sets.T))) == count
    assert (np.diff(sets, axis=0) > 0).all()
    assert (sets.mean() + 0.5) / n_genes == pytest.approx(0.5, abs=0.015)


def test_p_values_agree_with_the_summary():
    found = random_signatures(*noise(0), n_signatures=300, random_state=0)
    share = (found.p_values["training"] < 0.05).mean()
    assert 0 < share == pytest.approx(found.summary.loc["training", "significant"])


def test_noise_is_significant_one_time_in_twenty_and_percentiles_are_uniform():
    found = pd.concat(
        random_signatures(
            *noise(seed),
            n_signatures=300,
            random_state=seed,
            signature=[f"g00{j}" for j in range(6)],
        ).summary
        for seed in range(60)
    )
    assert found["significant"].mean() == pytest.approx(0.05, abs=0.01)
    assert kstest(found["percentile"] / 100, "uniform").pvalue > 0.05


@pytest.mark.parametrize("n_genes", [113, 5000])
def test_the_seed_alone_decides(n_genes):
    X, y = noise(0, n_genes)
    one = random_signatures(X, y, 7, 9000, random_state=1)
    two = random_signatures(X.iloc[:, ::-1], y, 7, 9000, random_state=1, n_jobs=2)
    assert one.statistics.equals(two.statistics)
    assert one.enrichment.equals(two.enrichment)


def test_the_cox_statistic_discounts_what_a_covariate_explains():
    X, y = make_subtype_survival(
        300, 10, n_shared=1, n_specific=0, effect=1.5, correlation=0.7, random_state=0
    )
    X = X.rename(columns={"g0": "clinical__size"})
    plain, adjusted = (
        random_signatures(X, y, 3, statistic=s).statistics.mean().item() for s in ("logrank", "cox")
    )
    assert adjusted < 5 < 50 < plain


def test_validate_can_include_it(planted):
    found = validate(Signature.from_genes(["g00"]), planted, n_random=500)
    assert found.random["percentile"].item() > 95
