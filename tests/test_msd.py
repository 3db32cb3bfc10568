import numpy as np
import pandas as pd
import pytest
from helpers import genes_of, robust_z
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from sksubtype import CentroidRiskClassifier, MSDSelector, make_outcome, predict_group, recipes
from sksubtype.datasets import make_subtype_survival


def k_medians(z, X, y):
    z = z.to_numpy()
    signs = np.sign(
        PHReg(y["time"], z, y["event"], strata=X["subtype"]).score(np.zeros(z.shape[1]))
    )
    side = z @ signs > (z @ signs).mean()
    found = []
    for middle in [np.mean] + [np.median] * 29:
        centres = np.array([middle(z[~side], axis=0), middle(z[side], axis=0)])
        side = ((z - centres[0]) ** 2 - (z - centres[1]) ** 2).sum(axis=1) > 1e-12
        found.append((side, centres))
    tests = [
        (survdiff(y["time"], y["event"], s, strata=X["subtype"])[0], c)
        for s, c in (found[-1], found[0])
    ]
    return max(tests, key=lambda pair: pair[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_path_matches_a_plain_search(seed):
    X, y = make_subtype_survival(81, 12, n_shared=4, n_specific=0, random_state=seed)
    z, chosen, best = robust_z(X), [], [0]

    while True:
        trials = {gene: k_medians(z[[*chosen, gene]], X, y)[0] for gene in z if gene not in chosen}
        if max(trials.values()) <= best[-1] + 1e-9:
            break
        chosen.append(max(trials, key=trials.get))
        best.append(trials[chosen[-1]])
    path = MSDSelector().fit(X, y).path_
    assert path["gene"].tolist() == chosen
    assert_allclose(path["statistic"], best[1:])


def test_groups_follow_distances_over_the_genes_present():
    X, y = make_subtype_survival(120, 3, n_shared=3, n_specific=0, random_state=0)
    model, z = CentroidRiskClassifier(0.9).fit(X, y), robust_z(X)
    centres = k_medians(z, X, y)[1]
    assert_allclose(model.summary_.T, centres)
    X.loc[::2, "g1"] = z.loc[::2, "g1"] = np.nan
    X.loc[0, genes_of(X).columns] = z.loc[0] = np.nan
    low, high = (np.sqrt(((z - centre) ** 2).sum(axis=1)) for centre in centres)
    clear = np.minimum(low, high) / np.maximum(low, high) <= 0.9
    expected = np.where(clear, np.where(high < low, "high", "low"), "unclassified")
    assert (model.predict_group(X) == expected).all()
    assert expected[0] == "unclassified"


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_an_either_gene_effect(seed):
    rng = np.random.default_rng(seed)
    on = rng.random((400, 30)) < 0.25
    X = (
        pd.DataFrame(rng.normal(3 * on, 0.5))
        .add_prefix("g")
        .rename(columns={"g0": "HIF1A", "g1": "VHL"})
    )
    X["VHL"] *= -1
    either = on[:, 0] | on[:, 1]
    y = make_outcome(rng.exponential(np.exp(-1.8 * either)), rng.random(400) < 0.8)
    pipe = recipes.msd().fit(X, y)
    assert set(pipe["select"].path_["gene"][:2]) == {"HIF1A", "VHL"}
    groups = predict_group(pipe, X)
    called = groups != "unclassified"
    assert called.mean() > 0.7
    assert ((groups == "high") == either)[called].mean() > 0.85


def test_groups_point_the_way_of_the_adjusted_effect():
    rng = np.random.default_rng(0)
    size = rng.normal(size=600)
    X = pd.DataFrame({"clinical__size": size, "g": size + 0.6 * rng.normal(size=600)})
    y = make_outcome(rng.exponential(np.exp(0.8 * X["g"] - 1.6 * size)), np.ones(600))
    assert CentroidRiskClassifier().fit(X, y).summary_.eval("high < low").item()
