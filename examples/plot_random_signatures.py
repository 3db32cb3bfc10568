"""
Random signatures across cohorts
================================

Find six genes by mSD in one cohort, and place them among random sets in another. In the cohort
that chose them they beat nearly every random set, which is no evidence.

The paper's figures (16.4% of sets significant; its signature above 99.98% in validation) need its
RT-PCR cohort and four test cohorts, and cannot be reproduced here. This splits the built-in cohort
in two. To use your own, pass two folders that each hold ``expression.csv.gz`` and ``clinical.csv``.
"""

import sys

import pandas as pd

from sksubtype import MSDSelector, make_features, make_outcome
from sksubtype.datasets import load_breast_er
from sksubtype.validation import random_signatures


def read(folder):
    clinical = pd.read_csv(f"{folder}/clinical.csv", index_col=0)
    expression = pd.read_csv(f"{folder}/expression.csv.gz", index_col=0)
    y = make_outcome(clinical["time"], clinical["event"])
    return make_features(expression, clinical.get("subtype")), y


if len(sys.argv) == 3:
    (X, y), test = map(read, sys.argv[1:])
    X = X.loc[:, X.columns.isin(test[0].columns)]
else:
    X, y = load_breast_er()
    (X, y), test = (X[::2], y[::2]), (X[1::2], y[1::2])

genes = MSDSelector(k=6).fit(X, y).genes_
found = random_signatures(
    X, y, n_signatures=100_000, signature=genes, cohorts={"test": test}, random_state=0
)
print(found)
print(found.enrichment.nlargest(5, "significant"))
