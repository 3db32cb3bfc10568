import numpy as np
import pandas as pd
import pytest
from helpers import genes_of
from numpy.testing import assert_allclose
from scipy import sparse, stats

from sksubtype import GeneRankSelector
from sksubtype.stats import cox_screen, enrichment, gene_set_auc


@pytest.mark.parametrize("survival", [False, True])
def test_generank_solves_its_system(planted, survival):
    X, y = planted
    genes, pairs = genes_of(X).columns, np.random.default_rng(0).integers(50, size=(120, 2))
    W = np.zeros((60, 60))
    W[tuple(pairs.T)] = W[tuple(pairs.T[::-1])] = 1
    np.fill_diagonal(W, 0)
    x = (
        cox_screen(X, y).eval("coef / se")
        if survival
        else X.groupby("subtype").mean().diff().iloc[1]
    )
    expected = np.linalg.solve(
        np.eye(60) - 0.5 * W / np.maximum(W.sum(axis=0), 1), 0.5 * x.abs() / x.abs().max()
    )
    edges = [*map(tuple, genes.to_numpy()[pairs]), ("g00", "elsewhere")]
    for network in (edges, pd.DataFrame(edges), sparse.csr_array(W), pd.DataFrame(W, genes, genes)):
        selector = GeneRankSelector(network, k=5).fit(X, y if survival else X["subtype"])
        assert_allclose(selector.results_["generank"], expected, rtol=1e-6)
        assert set(selector.genes_) == set(genes[np.argsort(-expected)[:5]])
    with pytest.raises(ValueError, match="names none of the genes"):
        GeneRankSelector([("TP53", "MDM2")]).fit(X, y)


def test_enrichment_is_fisher_s_test_against_the_screened_genes():
    sets = {
        "hit": range(10),
        "miss": range(50, 80),
        "partly unscreened": [1, 2, 99, 500],
        "gone": [900],
    }
    found = enrichment(range(1, 8), sets, range(100), "bonferroni")
    assert found.index.tolist() == ["hit", "partly unscreened", "miss"]
    expected = stats.fisher_exact([[2, 5], [1, 92]], alternative="greater").pvalue
    assert found.loc["partly unscreened", ["p", "q"]].tolist() == pytest.approx(
        [expected, 3 * expected]
    )
    with pytest.raises(ValueError, match="background lacks '200'"):
        enrichment([200], sets, range(100))


def test_network_enrichment_allows_for_degree():
    rng = np.random.default_rng(0)
    weights = np.where(np.arange(400) < 40, 10, 1) / 760
    edges = [*rng.choice(400, (1500, 2), p=weights), *[(a, a + 1) for a in range(100, 107)]]
    hubs, chain = (
        enrichment(genes, edges, range(400)).iloc[0] for genes in (range(8), range(100, 108))
    )
    assert hubs["links"] > 5
    assert hubs["p"] > 0.05
    assert chain["p"] < 0.002


def test_gene_set_auc_matches_the_empirical_curves():
    auc = pd.Series(np.random.default_rng(0).uniform(0.5, 0.7, 500) + 0.1 * (np.arange(500) < 20))
    found = gene_set_auc(auc, {"random": range(100, 120), "planted": range(20)})
    gap = max((auc <= value).mean() - (auc[:20] <= value).mean() for value in auc)
    assert found.loc["planted", "statistic"] == pytest.approx(gap)
    assert found["p"].iloc[0] < 0.001 < 0.05 < found.loc["random", "p"]
