"""The time of one fit of the recommended model, on one thread, beside a tuned Coxnet."""

import sys
import warnings

from common import seconds, show
from sklearn.model_selection import KFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from threadpoolctl import threadpool_limits

from sksubtype import recipes
from sksubtype.datasets import make_subtype_survival


def tuned_coxnet(genes, y):
    """Only the paths that tuning needs: 100 penalties, on all patients and on five folds."""
    alphas = CoxnetSurvivalAnalysis(alpha_min_ratio=0.05).fit(genes, y).alphas_
    for train, _ in KFold(5).split(genes):
        CoxnetSurvivalAnalysis(alphas=alphas).fit(genes[train], y[train])


warnings.simplefilter("ignore")
rows = []
with threadpool_limits(1):
    for n, n_genes in [(100, 500), (200, 20_000), (900, 1500)] + [(5000, 20_000)] * (
        "--large" in sys.argv
    ):
        X, y = make_subtype_survival(n, n_genes, random_state=9)
        genes, model = X.iloc[:, 1:].to_numpy(), recipes.recommended()
        ours = seconds(lambda: model.fit(X, y))  # noqa: B023
        peer = seconds(lambda: tuned_coxnet(genes, y), repeats=1) if n < 5000 else float("nan")  # noqa: B023
        rows.append({"Patients": n, "Genes": n_genes, "Seconds": ours, "Tuned Coxnet": peer / ours})
show(rows)
