"""
Sensitivity to the FDR cut-offs
===============================

The Cox-filter paper chose its two cut-offs by performance on the training data. This repeats that
analysis on the built-in cohort, beside the cross-validated figure. The paper's own curves need
GSE50081 and cannot be reproduced here.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import validation_curve

from sksubtype import recipes
from sksubtype.datasets import load_breast_er
from sksubtype.model_selection import SurvivalKFold

X, y = load_breast_er()
cutoffs = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5]
cv = SurvivalKFold(5, shuffle=True, random_state=0, n_repeats=2)
_, axes = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
for ax, name in zip(axes, ("deg__fdr", "select__fdr"), strict=True):
    scores = validation_curve(
        recipes.cox_filter(), X, y, param_name=name, param_range=cutoffs, cv=cv
    )
    for label, folds in zip(("training", "cross-validated"), scores, strict=True):
        ax.plot(cutoffs, folds.mean(axis=1), "o-", label=label)
    ax.set(xlabel=name, ylabel="Concordance")
    ax.legend()
