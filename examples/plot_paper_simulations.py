"""
The Cox-filter paper's simulations
==================================

Two cases, 500 runs each: 127 adenocarcinomas and 42 squamous tumours, exponential times and 30%
censoring. In case 1 each subtype has two genes of its own. In case 2 four genes act alike in both,
so every "specific" call is false.

The paper drew its 100 genes from GSE50081, which is not at hand, and its tables cannot be
reproduced without them. Here the real genes are the 76 of the built-in breast cohort, beside 100
independent normal genes.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sksubtype import make_features, make_outcome
from sksubtype.datasets import load_breast_er
from sksubtype.stats import cox_screen

RUNS = 500
SLOPES = {  # adenocarcinoma, then squamous
    "case 1": np.array([[0, 0, 0.225, 0.177], [1.42, -0.75, 0, 0]]),
    "case 2": np.array([[1.42, -0.75, 0.75, -0.59]] * 2),
}
RULES = {
    "paper": {"test": "wald", "stratify": False, "adjust": "subtype", "specific": "paper"},
    "default": {},
}
rng = np.random.default_rng(0)
squamous = np.repeat([0, 1], [127, 42])
breast = load_breast_er()[0].drop(columns="subtype").to_numpy()


def draw_genes(source):
    if source == "independent":
        return rng.normal(size=(169, 100))
    return breast[rng.choice(len(breast), 169, replace=False)][:, rng.permutation(76)]


rows = []
for case, slopes in SLOPES.items():
    for source in ("real", "independent"):
        for _ in range(RUNS):
            genes = draw_genes(source)
            eta = ((genes - genes.mean(axis=0))[:, :4] * slopes[squamous]).sum(axis=1)
            death, dropout = rng.exponential(np.exp(-eta)), rng.exponential(size=169)
            dropout *= np.quantile(death / dropout, 0.7)
            y = make_outcome(np.minimum(death, dropout), death <= dropout)
            X = make_features(genes, squamous)
            for rule, options in RULES.items():
                pattern = cox_screen(X, y, **options)["pattern"].to_numpy()
                truly_specific = (np.arange(len(pattern)) < 4) & (case == "case 1")
                called = pattern == "specific"
                rows.append(
                    {"case": case, "genes": source, "rule": rule}
                    | {"power": (pattern[:4] != "none").mean()}
                    | {"true specific calls": (called & truly_specific).sum()}
                    | {"false specific calls": (called & ~truly_specific).sum()}
                )

means = pd.DataFrame(rows).groupby(["case", "genes", "rule"], sort=False).mean()
print(means.round(2).to_string())

# %%
# The default makes far fewer false "specific" calls. The price is somewhat less power, and fewer
# true "specific" calls: a gene whose slopes do not clearly differ is reported as "unresolved".
_, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True, layout="constrained")
for ax, measure in zip(axes, means, strict=True):
    means[measure].unstack().rename(index=str).plot.barh(
        ax=ax, title=measure, legend=ax is axes[0], ylabel=""
    )
