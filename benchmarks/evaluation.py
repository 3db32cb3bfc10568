"""Concordance and a whole search against the fastest peers, on one thread."""

import fast_cindex
import numpy as np
import pylimma
from common import seconds, show
from scipy.special import ndtr
from scipy.stats import false_discovery_control
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sksurv.metrics import concordance_index_censored
from survival._survival import coxph_fit_raw
from threadpoolctl import threadpool_limits

from sksubtype import make_outcome, recipes
from sksubtype.datasets import make_subtype_survival
from sksubtype.metrics import concordance_index
from sksubtype.model_selection import SurvivalKFold


def concordance():
    rng = np.random.default_rng(3)
    risk = rng.normal(size=10_000)
    y = make_outcome(rng.exponential(np.exp(-risk)), rng.random(10_000) < 0.7)
    time, event = y["time"].copy(), y["event"].copy()
    peers = {
        "fast-cindex": lambda: fast_cindex.cindex(time, risk, event),
        "scikit-survival": lambda: concordance_index_censored(event, time, risk),
    }
    return "Concordance, 10,000 patients", lambda: concordance_index(y, risk), peers


def search():
    X, y = make_subtype_survival(
        169, 20_000, subtypes=(3, 1), effect=1, n_markers=11_000, random_state=3
    )
    grid = {"select__fdr": [0.05, 0.1, 0.2, 0.3], "risk__n_components": [0.8, 0.9, 0.95]}
    cv, genes, b = SurvivalKFold(5), X.iloc[:, 1:].to_numpy(), (X["subtype"] == "B").to_numpy(float)

    def peer_fit(values, b, y, common, select__fdr, risk__n_components):
        """On plain arrays; without `common`, only the Cox fit that selection itself needs."""
        kept = np.flatnonzero(values.std(axis=0) >= 0.1)
        limma = pylimma.e_bayes(pylimma.lm_fit(values[:, kept].T, np.c_[np.ones(len(b)), b]))
        kept = kept[false_discovery_control(limma["p_value"][:, 1]) <= 0.05]
        time, event, Z = y["time"].copy(), y["event"].astype("i4"), np.c_[b, b, b]
        z = np.empty((len(kept), 2))
        for j, x in enumerate(values.T[kept]):
            Z[:, 1], Z[:, 2] = x * (1 - b), x * b
            fit = coxph_fit_raw(time, event, Z, resid=False)
            if common:
                coxph_fit_raw(time, event, np.column_stack([b, x]), resid=False)
            z[j] = [fit.coefficients[k] / fit.var[k][k] ** 0.5 for k in (1, 2)]
        kept = kept[(false_discovery_control(2 * ndtr(-abs(z))) <= select__fdr).any(axis=1)]
        if len(kept):
            scores = PCA(risk__n_components).fit_transform(values[:, kept])
            coxph_fit_raw(time, event, np.ascontiguousarray(scores), resid=False)

    def peer(common):
        for train, _ in cv.split(X, y):
            for point in ParameterGrid(grid):
                peer_fit(genes[train], b[train], y[train], common, **point)

    ours = GridSearchCV(recipes.cox_filter(), grid, cv=cv, refit=False)
    peers = {
        "pylimma and survival, same fits": lambda: peer(True),
        "pylimma and survival, no common slope": lambda: peer(False),
    }
    return "5-fold, 12-point search, 169 by 20,000", lambda: ours.fit(X, y), peers


rows = []
with threadpool_limits(1):
    for task, ours, peers in (concordance(), search()):
        took = seconds(ours, repeats=50)
        for name, peer in peers.items():
            ratio = seconds(peer, repeats=50) / took
            rows.append({"Task": task, "ms": took * 1e3, "Peer": name, "Ratio": ratio})
show(rows)
