"""The recommended model and its peers on simulated signals: 250 patients, 1,000 genes."""

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from peers import better_scale, peers

from sksubtype import recipes
from sksubtype.datasets import make_subtype_survival

SIGNALS = {
    "dense shared": {"n_shared": 300, "effect": 0.07},
    "dense specific": {"n_specific": 250, "effect": 0.08},
    "20 shared": {"n_shared": 20, "effect": 0.3},
    "5 shared": {"n_shared": 5, "effect": 0.6},
    "3 weak": {"n_shared": 3, "effect": 0.3},
    "3 specific": {"n_specific": 3, "effect": 0.7},
    "4 opposite": {"n_opposite": 4, "effect": 0.6},
}


def scores(signal, seed):
    options = {"n_shared": 0, "n_specific": 0} | signal
    X, y = make_subtype_survival(1250, 1000, random_state=seed, **options)
    models = {
        "recommended": recipes.recommended(),
        "recommended, 30 genes": recipes.recommended(30),
    }
    return {
        name: model.fit(X[:250], y[:250]).score(X[250:], y[250:])
        for name, model in (models | peers()).items()
    }


columns = {}
for name, signal in SIGNALS.items():
    runs = pd.DataFrame(Parallel(-1)(delayed(scores)(signal, seed) for seed in np.arange(100, 110)))
    columns[name] = better_scale(runs).mean()
show(pd.DataFrame(columns).map("{:.3f}".format).rename_axis("Model").reset_index())
