"""Peers for the prediction benchmarks: scikit-survival's models, tuned, on scaled genes."""

import contextlib
import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis

from sksubtype import OnGenes, PerSubtype, RankNormalizer, VarianceFilter
from sksubtype.metrics import concordance_index
from sksubtype.model_selection import SurvivalKFold


class TunedCoxnet(BaseEstimator):
    """Coxnet at the penalty with the best inner cross-validated concordance: one path per fold."""

    def __init__(self, l1_ratio=1.0, alpha_min_ratio=0.1):
        self.l1_ratio = l1_ratio
        self.alpha_min_ratio = alpha_min_ratio

    def fit(self, X, y):
        """Where small penalties overflow, as in tiny subtypes, stop the path sooner."""
        self.coef_, self.n_features_in_ = np.zeros(X.shape[1]), X.shape[1]
        for ratio in self.alpha_min_ratio ** np.array([1, 0.5, 0.2]):
            with contextlib.suppress(ArithmeticError):
                return self.tune(np.asfortranarray(X), y, ratio)
        return self

    def tune(self, X, y, ratio):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = CoxnetSurvivalAnalysis(
                n_alphas=15, l1_ratio=self.l1_ratio, alpha_min_ratio=ratio
            ).fit(X, y)
            scores = np.full((3, len(path.alphas_)), np.nan)
            for fold, (train, test) in enumerate(SurvivalKFold(3, True, 0).split(X, y)):
                inner = CoxnetSurvivalAnalysis(l1_ratio=self.l1_ratio, alphas=path.alphas_)
                risks = X[test] @ inner.fit(X[train], y[train]).coef_
                scores[fold, : risks.shape[1]] = [concordance_index(y[test], r) for r in risks.T]
        self.coef_ = path.coef_[:, np.nan_to_num(scores, nan=0.5).mean(axis=0).argmax()]
        return self

    def predict(self, X):
        return np.asarray(X) @ self.coef_


class Forest(RandomSurvivalForest):
    """At most 250 patients to a tree, since a tree's cost is quadratic in them."""

    def fit(self, X, y):
        self.max_samples = min(len(y), 250)
        return super().fit(X, y)


def peers():
    """Each peer under ``name [z]`` and ``name [rank]``; the better of the two is reported."""
    found = {}
    for scale, scaler in {"z": OnGenes(StandardScaler()), "rank": RankNormalizer()}.items():
        for name, mix in {"lasso": 1.0, "elastic net": 0.5}.items():
            model = TunedCoxnet(mix)
            found[f"{name}, pooled [{scale}]"] = make_pipeline(scaler, OnGenes(model))
            found[f"{name}, per subtype [{scale}]"] = make_pipeline(scaler, PerSubtype(model))
        ridge = OnGenes(TunedCoxnet(1e-4, 1e-4))
        found[f"variance filter, ridge [{scale}]"] = make_pipeline(
            VarianceFilter(k=500), scaler, ridge
        )
    # Trees read only ranks, so one input serves for both.
    forest = Forest(100, min_samples_leaf=10, low_memory=True, random_state=0)
    found["random forest [rank]"] = make_pipeline(RankNormalizer(), OnGenes(forest))
    return found


def better_scale(scores):
    """`scores` (cohorts by estimators) with each peer on the input that suits it over all rows."""
    means = scores.mean()
    best = means.groupby(means.index.str.replace(r" \[.*", "", regex=True), sort=False).idxmax()
    return scores[best].set_axis(best.index, axis=1)
