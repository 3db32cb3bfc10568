import numpy as np
import pytest
from helpers import genes_of
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import digamma, gammaln
from statsmodels.duration.hazard_regression import PHReg

from sksubtype import MARSASelector, recipes
from sksubtype.datasets import make_subtype_survival


@pytest.mark.parametrize("r2", ["likelihood", "kent-oquigley"])
@pytest.mark.parametrize("adjusted", [False, True])
def test_paths_match_a_plain_search(r2, adjusted):
    X, y = make_subtype_survival(70, 14, n_shared=3, n_specific=0, random_state=2)
    X = X.rename(columns={"g13": "clinical__age"}) if adjusted else X
    z = genes_of(X) - genes_of(X).groupby(X["subtype"]).transform("mean")

    def cox(*columns):
        columns = [*columns, *X.filter(like="clinical").to_numpy().T]
        model = PHReg(
            y["time"], np.column_stack(columns or [z["g00"]]), y["event"], strata=X["subtype"]
        )
        beta = model.fit().params if columns else np.zeros(1)
        return beta[0], model.loglike(beta)

    null, single = cox()[1], {gene: cox(z[gene]) for gene in z}
    candidates = sorted(single, key=lambda gene: -single[gene][1])[:9]

    def measure(genes):
        score = sum(single[gene][0] * z[gene] for gene in genes)
        beta, loglik = cox(score)
        if r2 == "likelihood":
            return 1 - np.exp(-2 * (loglik - null) / len(y))
        best = minimize_scalar(
            lambda a: (1 - a) * digamma(1) + gammaln(a) + np.log(np.exp(-a * beta * score).mean()),
            bounds=(0.01, 3),
        )
        return 1 - np.exp(-2 * best.fun)

    down = [set(candidates)]
    while len(down[-1]) > 1:
        down.append(max((down[-1] - {gene} for gene in down[-1]), key=measure))
    up = down[-1:]
    while len(up[-1]) < 9:
        up.append(max((up[-1] | {gene} for gene in down[0] - up[-1]), key=measure))

    selector = MARSASelector(p=1, max_candidates=9, r2=r2).fit(X, y)
    assert_allclose(selector.exclusion_path_["r2"], list(map(measure, down)), atol=1e-6)
    assert_allclose(selector.inclusion_path_["r2"], list(map(measure, up)), atol=1e-6)
    assert [set(selector.inclusion_path_["gene"][: i + 1]) for i in range(9)] == up
    assert [set(selector.exclusion_path_["gene"][i:]) for i in range(9)] == down
    assert set(selector.genes_) == max(down + up, key=measure)


def test_the_recipe_recovers_planted_genes():
    X, y = make_subtype_survival(400, 300, n_shared=4, n_specific=0, random_state=0)
    pipe = recipes.marsa(horizon=60).fit(X[:300], y[:300])
    assert {"g000", "g001", "g002", "g003"} <= set(pipe["select"].genes_)
    assert pipe.score(X[300:], y[300:]) > 0.7
