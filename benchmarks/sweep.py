"""Every public computation at four sizes, on awkward data, beside its fastest peer; one thread.

The data has five subtypes, two covariates, tied times, and skewed genes with 2% missing. A peer
that loops over genes is timed on a sample of them and scaled.
"""

import argparse
import re
import warnings
from functools import cached_property, partial

import fast_cindex
import numpy as np
import pandas as pd
import pylimma
from common import seconds, show
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_ipcw
from survival._survival import coxph_fit_raw, logrank_test
from threadpoolctl import threadpool_limits

import sksubtype as sk
from sksubtype import metrics, model_selection, stats, validation
from sksubtype.report import discovery_report

SIZES = [(100, 500), (200, 20_000), (2000, 20_000), (200, 200_000)]


class Cohort:
    def __init__(self, n, n_genes):
        X, self.y = sk.datasets.make_subtype_survival(n, n_genes, subtypes=5, random_state=1)
        rng, self.n_genes = np.random.default_rng(1), n_genes
        self.y["time"] = self.y["time"].round()
        self.values = np.exp(X.iloc[:, 1:].to_numpy() / 2 - 2)
        self.values[rng.random(self.values.shape, dtype=np.float32) < 0.02] = np.nan
        self.clinical = pd.DataFrame({"age": rng.normal(60, 9, n), "sex": rng.integers(0, 2, n)})
        self.genes = pd.DataFrame(self.values, columns=X.columns[1:])
        self.X = sk.make_features(self.genes, X["subtype"], self.clinical)
        self.few, self.risk = self.X.iloc[:, :23], rng.normal(size=n)
        self.codes = pd.factorize(X["subtype"])[0].astype("i4")
        self.time, self.event = self.y["time"].copy(), self.y["event"].astype("i4")
        self.probes = pd.Series(np.arange(n_genes) // 2, self.genes.columns)

    @cached_property
    def model(self):
        return sk.recipes.recommended(30).fit(self.X.iloc[:, :503], self.y)

    def split_up(self):
        """A frame with one block per column, as read_csv leaves it."""
        columns = dict(self.X.iloc[:, :3].items()) | dict(
            zip(self.genes, self.values.T, strict=True)
        )
        return pd.DataFrame(columns, copy=False)

    def cox(self, columns, rows=slice(None)):
        Z = np.column_stack([self.clinical, *columns])[rows]
        return partial(
            coxph_fit_raw,
            self.time[rows],
            self.event[rows],
            Z,
            strata=self.codes[rows],
            resid=False,
        )

    def per_gene(self, calls_for):
        """Seconds for all genes, from the prepared calls of twenty."""
        calls = [call for x in self.values.T[:20] for call in calls_for(x, np.isfinite(x))]
        return seconds(lambda: [call() for call in calls], 0.2) * self.n_genes / 20

    def screen_peer(self):
        def calls(x, rows):
            own = [x * (self.codes == code) for code in range(5)]
            models = [own, [x], [], *(own[:s] + own[s + 1 :] for s in range(5))]
            return [self.cox(columns, rows) for columns in models]

        return self.per_gene(calls)

    def logrank(self, groups, rows=slice(None)):
        data = self.time[rows], self.event[rows], groups.astype("i4")
        return partial(logrank_test, *data, strata=self.codes[rows])

    def limma_peer(self):
        design, part = np.eye(5)[self.codes], self.values[:, :2000].T
        took = seconds(lambda: pylimma.e_bayes(pylimma.lm_fit(part, design)), 0.2)
        return took * self.n_genes / len(part)


def cases(d):
    """For each name: our call; then the peer's name, and its call or a function giving seconds."""
    X, y, genes = d.X, d.y, d.genes

    def fit(estimator, data=X):
        return lambda: estimator.fit(data, y)

    def apply(estimator):
        return lambda: estimator.fit_transform(X, y)

    def timed(call):
        return lambda: seconds(call, 0.3, longest=1 if d.values.size > 1e7 else 20)

    def foreign(*steps):
        model = make_pipeline(
            SimpleImputer(), StandardScaler(), *steps, CoxPHSurvivalAnalysis(alpha=1)
        )
        return timed(lambda: model.fit(d.few.iloc[:, 1:], y))

    split_up = d.split_up()
    cuts = np.quantile(d.risk, np.linspace(0.1, 0.9, int(0.8 * len(y))))
    filled = np.nan_to_num(d.values[:, :20], nan=7.0).T
    signature = sk.Signature.from_estimator(d.model, X.iloc[:, :503])
    return {
        "cox_screen": (lambda: stats.cox_screen(X, y, min_events=1), "survival", d.screen_peer),
        "cox_screen, frame from read_csv": (
            lambda: stats.cox_screen(split_up, y, min_events=1),
            "survival",
            d.screen_peer,
        ),
        "InteractionCoxSelector": (
            apply(sk.InteractionCoxSelector(min_events=1)),
            "survival",
            d.screen_peer,
        ),
        "UnivariateCoxSelector": (
            apply(sk.UnivariateCoxSelector()),
            "survival",
            lambda: d.per_gene(lambda x, rows: [d.cox([x], rows), d.cox([], rows)]),
        ),
        "QuantileLogrankSelector": (
            apply(sk.QuantileLogrankSelector()),
            "survival",
            lambda: d.per_gene(
                lambda x, rows: [d.logrank(pd.qcut(x[rows], 4, labels=False), rows)]
            ),
        ),
        "moderated_t": (lambda: stats.moderated_t(X), "pylimma", d.limma_peer),
        "DEGFilter": (apply(sk.DEGFilter()), "pylimma", d.limma_peer),
        "VarianceFilter": (
            apply(sk.VarianceFilter()),
            "scikit-learn",
            timed(lambda: VarianceThreshold(0.01).fit_transform(genes)),
        ),
        "RankNormalizer": (
            apply(sk.RankNormalizer()),
            "SciPy",
            timed(lambda: ndtri(rankdata(d.values, axis=0) / (len(y) + 1))),
        ),
        "QuantileNormalizer": (
            apply(sk.QuantileNormalizer()),
            "pylimma",
            timed(lambda: pylimma.normalize_quantiles(d.values.T)),
        ),
        "LogCPM": (
            apply(sk.LogCPM()),
            "pandas",
            timed(lambda: np.log2((genes + 0.5).div(genes.sum(axis=1) + 1, axis=0) * 1e6)),
        ),
        "HousekeepingNormalizer": (
            apply(sk.HousekeepingNormalizer(genes.columns[:5])),
            "pandas",
            timed(lambda: genes.sub(genes.iloc[:, :5].mean(axis=1), axis=0)),
        ),
        "ProbeCollapser": (
            apply(sk.ProbeCollapser(d.probes)),
            "pandas",
            timed(lambda: genes[genes.var().groupby(d.probes).idxmax()]),
        ),
        "cox_fit, 20 genes": (lambda: stats.cox_fit(d.few, y), "survival", timed(d.cox(filled))),
        "CoxRiskScore, 20 genes": (fit(sk.CoxRiskScore(), d.few), "scikit-survival", foreign()),
        "PCACoxRiskScore, 20 genes": (
            fit(sk.PCACoxRiskScore(), d.few),
            "scikit-survival",
            foreign(PCA(0.95)),
        ),
        "logrank": (
            lambda: stats.logrank(y, d.risk > 0, d.codes),
            "survival",
            timed(d.logrank(d.risk > 0)),
        ),
        "optimal_cutoff": (
            lambda: stats.optimal_cutoff(y, d.risk, d.codes),
            "survival",
            timed(lambda: [d.logrank(d.risk > cut)() for cut in cuts]),
        ),
        "concordance_index": (
            lambda: metrics.concordance_index(y, d.risk),
            "fast-cindex",
            timed(lambda: fast_cindex.cindex(d.time, d.risk, d.event)),
        ),
        "uno_index": (
            lambda: metrics.uno_index(y, d.risk, horizon=50),
            "scikit-survival",
            timed(lambda: concordance_index_ipcw(y, y, d.risk, 50)),
        ),
        # These have their peers in the other scripts, or none; here only their growth matters.
        "make_features": (lambda: sk.make_features(genes, X["subtype"], d.clinical),),
        "BarcodeFilter": (lambda: sk.BarcodeFilter().fit(np.log2(genes) + 2),),
        "MARSASelector": (apply(sk.MARSASelector()),),
        "SlidingWindowLogit": (fit(sk.SlidingWindowLogit()),),
        "MSDSelector, 3 steps": (apply(sk.MSDSelector(k=3)),),
        "CentroidRiskClassifier, 20 genes": (fit(sk.CentroidRiskClassifier(), d.few),),
        "GeneRankSelector": (
            apply(sk.GeneRankSelector(np.c_[genes.columns[1:], genes.columns[:-1]])),
        ),
        "VizRankSelector": (apply(sk.VizRankSelector()),),
        "SubtypeRidgeCox": (fit(sk.SubtypeRidgeCox()),),
        "random_signatures, 10,000": (lambda: validation.random_signatures(X, y, progress=False),),
        "Signature.predict": (lambda: signature.predict(X, "cohort"),),
        "validate": (lambda: validation.validate(signature, (X, y)),),
        "cross_val_risk, Cox filter": (
            lambda: model_selection.cross_val_risk(sk.recipes.cox_filter(), X, y),
        ),
        "discover": (lambda: discovery_report((X, y), n_repeats=1).html(),),
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", default="", help="a pattern that the cases' names must hold")
parser.add_argument("--sizes", type=int, default=len(SIZES), help="how many sizes to run")
args = parser.parse_args()
warnings.simplefilter("ignore")
rows = {}
with threadpool_limits(1):
    for n, n_genes in SIZES[: args.sizes]:
        for name, (ours, *peer) in cases(Cohort(n, n_genes)).items():
            if re.search(args.only, name) and not (name == "discover" and n * n_genes > 1e7):
                took = seconds(ours, 0.3, longest=1 if n * n_genes > 1e7 else 20)
                row = rows.setdefault(
                    name, {"Case": name, "Peer": peer[0] if peer else "", "Worst": np.nan}
                )
                ratio = peer[1]() / took if peer else np.nan
                row["Worst"] = np.fmin(row["Worst"], ratio)
                row[f"{n:,} by {n_genes:,}"] = (
                    f"{float(f'{took * 1e3:.2g}'):,g} ms"
                    + f" ({float(f'{ratio:.2g}'):,g}x)" * bool(peer)
                )
show(pd.DataFrame(rows.values()).sort_values("Worst", kind="stable").drop(columns="Worst"))
