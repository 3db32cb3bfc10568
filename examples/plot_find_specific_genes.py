"""
Find subtype-specific genes
===========================

Screen a simulated cohort whose true genes are known, then cross-validate a risk model.
"""

from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sksubtype import InteractionCoxSelector, PCACoxRiskScore
from sksubtype.datasets import make_subtype_survival
from sksubtype.model_selection import SurvivalKFold

X, y, truth = make_subtype_survival(600, 2000, n_opposite=1, return_truth=True, random_state=0)
selector = InteractionCoxSelector().fit(X, y)
found = selector.results_.loc[selector.genes_, ["coef_A", "coef_B", "q_interaction", "pattern"]]
print(found.assign(truth=truth["pattern"]).round(3))

# %%
# Selection is inside the pipeline, so it is repeated in each fold.
model = make_pipeline(InteractionCoxSelector(), PCACoxRiskScore())
print(cross_val_score(model, X, y, cv=SurvivalKFold(5, shuffle=True, random_state=0)).mean())
