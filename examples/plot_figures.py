"""
Every figure
============

Each display draws on the ``ax`` that it is given.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV

from sksubtype import MARSASelector, SlidingWindowLogit, VizRankSelector, plotting, recipes
from sksubtype.datasets import make_subtype_survival
from sksubtype.model_selection import SurvivalKFold, benchmark
from sksubtype.stats import cox_screen
from sksubtype.validation import random_signatures, validate

(X, y), other = (
    make_subtype_survival(400, n_opposite=1, n_markers=40, random_state=seed) for seed in (0, 1)
)
screen, model = cox_screen(X, y), recipes.recommended(max_genes=10).fit(X, y)
genes, marsa, windows = (
    model["risk"].genes_,
    MARSASelector(0.05).fit(X, y),
    SlidingWindowLogit().fit(X, y),
)


def panels(count):
    return plt.subplots(1, count, figsize=(4.6 * count, 4), layout="constrained")[1]


# %%
# Genes
axes = panels(3)
plotting.SlopeDisplay.from_results(screen, ax=axes[0])
plotting.VolcanoDisplay.from_results(screen, "A", ax=axes[1])
plotting.SignatureHeatmapDisplay.from_predictions(
    X[["subtype", *genes]], model.predict(X), ax=axes[2]
)

# %%
# Validation
found, axes = validate(model, {"other": other}), panels(3)
plotting.KaplanMeierDisplay.from_estimator(model, *other, ax=axes[0])
plotting.ForestDisplay.from_results(found.hazard_ratios, ax=axes[1])
plotting.CalibrationDisplay.from_results(found, ax=axes[2])

# %%
# The papers' methods
axes = panels(4)
plotting.MARSAPathDisplay.from_estimator(marsa, ax=axes[0])
plotting.WindowHitsDisplay.from_estimator(windows, n_genes=12, ax=axes[1])
plotting.RadVizDisplay.from_estimator(VizRankSelector(6).fit(X), X, X["subtype"], ax=axes[2])
null = random_signatures(X, y, signature=genes[:1], cohorts={"other": other}, random_state=0)
plotting.RandomSignatureDisplay.from_results(null, ax=axes[3])

# %%
# Comparisons
axes, grid = panels(3), {"select__fdr": [0.001, 0.05, 0.5, 1.0]}
search = GridSearchCV(recipes.cox_filter(), grid, cv=SurvivalKFold(), return_train_score=True)
plotting.SensitivityDisplay.from_search(search.fit(X, y), "select__fdr", ax=axes[0])
scores = benchmark(
    {"recommended": model, "mSD": recipes.msd()}, {"first": (X, y), "other": other}, n_repeats=1
)
plotting.BenchmarkDisplay.from_results(scores, ax=axes[1])
plotting.OverlapDisplay.from_genes(
    {"short": genes, "MARSA": marsa.genes_, "windows": windows.genes_}, ax=axes[2]
)
