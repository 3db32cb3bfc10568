"""On pure noise: each recipe's cross-validated concordance, and the permutation test's level."""

import argparse
import warnings

import numpy as np
from common import show
from joblib import Parallel, delayed
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sksubtype import CoxRiskScore, UnivariateCoxSelector, recipes
from sksubtype.datasets import make_subtype_survival
from sksubtype.model_selection import SurvivalKFold
from sksubtype.validation import permutation_test


def noise(n, n_genes, seed):
    warnings.simplefilter("ignore", UserWarning)
    return make_subtype_survival(
        n, n_genes, n_shared=0, n_specific=0, n_markers=n_genes // 2, random_state=seed
    )


def concordance(name, seed):
    cv = SurvivalKFold(5, shuffle=True, random_state=seed)
    return cross_val_score(getattr(recipes, name)(), *noise(169, 20_000, seed), cv=cv).mean()


def p_value(seed):
    model = make_pipeline(UnivariateCoxSelector(k=5), CoxRiskScore(alpha=1))
    return permutation_test(
        model, *noise(80, 200, seed), 19, cv=2, progress=False, random_state=seed
    ).p


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--recipes", nargs="*", default=recipes.__all__)
parser.add_argument("--cohorts", type=int, default=20)
parser.add_argument("--tests", type=int, default=300)
args = parser.parse_args()

rows = []
for name in args.recipes:
    scores = Parallel(-1)(delayed(concordance)(name, seed) for seed in range(args.cohorts))
    error = np.std(scores, ddof=1) / np.sqrt(len(scores))
    rows.append(
        {"Recipe": name, "Concordance": f"{np.mean(scores):.3f}", "Standard error": f"{error:.3f}"}
    )
show(rows)
if args.tests:
    p = np.array(Parallel(-1)(delayed(p_value)(seed) for seed in range(args.tests)))
    print(f"permutation_test rejected in {np.mean(p <= 0.05):.1%} of {args.tests} cohorts")
