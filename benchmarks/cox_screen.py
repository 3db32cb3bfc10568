"""The Cox screen against loops over its peers, on one thread.

A peer does the fits behind the same table: the subtypes' slopes and the common slope. It is timed
on a sample of the genes, with its inputs prepared beforehand, and scaled to all of them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pylimma
from common import seconds, show
from lifelines import CoxPHFitter
from sksurv.linear_model import CoxPHSurvivalAnalysis
from survival._survival import coxph_fit_raw
from threadpoolctl import threadpool_limits

from sksubtype import DEGFilter, make_features, make_outcome
from sksubtype.datasets import make_subtype_survival
from sksubtype.stats import cox_screen

GENES = 20_000
MODELS = {"paper": {"stratify": False, "test": "wald"}, "default": {}}
R_LOOP = """library(survival); d <- read.csv(commandArgs(TRUE)); y <- Surv(d$time, d$event)
b <- d$b; x <- as.matrix(d[-(1:3)]); control <- coxph.control()
fit <- function(m) coxph.fit(m, y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
cat(system.time(for (j in seq_len(ncol(x))) {
  fit(cbind(b, x[, j] * (1 - b), x[, j] * b)); fit(cbind(b, x[, j])) })[["elapsed"]] / ncol(x))"""


def peer_fits(model, x, b, y):
    """Each fit's outcome, columns and strata, for the gene `x`."""
    if model == "paper":
        return [(y, np.c_[b, x * (1 - b), x * b], None), (y, np.c_[b, x], None)]
    return [*((y[b == s], x[b == s, None], None) for s in (0, 1)), (y, x[:, None], b.astype("i4"))]


def survival_call(y, Z, strata):
    time, event = y["time"].copy(), y["event"].astype("i4")
    return partial(coxph_fit_raw, time, event, Z, strata=strata, resid=False)


def sksurv_call(y, Z, strata):
    return partial(CoxPHSurvivalAnalysis(ties="efron").fit, Z, y)


def lifelines_call(y, Z, strata):
    frame = pd.DataFrame(Z).add_prefix("z").assign(time=y["time"], event=y["event"])
    return partial(CoxPHFitter().fit, frame, "time", "event")


def loop_seconds(prepare, model, genes, b, y):
    calls = [prepare(*fit) for x in genes.T for fit in peer_fits(model, x, b, y)]
    return seconds(lambda: [call() for call in calls], budget=0.5) / genes.shape[1] * GENES


def r_seconds(genes, b, y):
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({"time": y["time"], "event": y["event"] * 1, "b": b})
        table.join(pd.DataFrame(genes)).to_csv(Path(folder, "d.csv"), index=False)
        Path(folder, "loop.R").write_text(R_LOOP)
        return float(subprocess.check_output(["Rscript", "loop.R", "d.csv"], cwd=folder)) * GENES


def speed():
    screens, filters = [], []
    for n in (169, 1000):
        X, y = make_subtype_survival(n, GENES, subtypes=(3, 1), random_state=7)
        genes, b = X.iloc[:, 1:].to_numpy(), (X["subtype"] == "B").to_numpy(float)
        for model, options in MODELS.items():
            ours = seconds(partial(cox_screen, X, y, **options))
            two = seconds(partial(cox_screen, X, y, n_jobs=2, **options))
            row = {"Patients": n, "Model": model, "ms": ours * 1e3, "Two threads": ours / two}
            row["survival"] = loop_seconds(survival_call, model, genes[:, :500], b, y) / ours
            if model == "paper":
                if shutil.which("Rscript"):
                    row["R coxph.fit"] = r_seconds(genes[:, :500], b, y) / ours
                row["scikit-survival"] = loop_seconds(sksurv_call, model, genes[:, :3], b, y) / ours
                row["lifelines"] = loop_seconds(lifelines_call, model, genes[:, :3], b, y) / ours
            screens.append(row)

        def limma(genes=genes, b=b):
            fit = pylimma.e_bayes(pylimma.lm_fit(genes.T, np.c_[np.ones(len(b)), b]))
            return pylimma.top_table(fit, coef=1, number=GENES, sort_by="none")

        ours = seconds(partial(DEGFilter().fit, X))
        filters.append(
            {"Patients": n, "DEGFilter, ms": ours * 1e3, "pylimma": seconds(limma) / ours}
        )
    show(screens)
    show(filters)


def memory(n=10_000, n_genes=60_000):
    rng = np.random.default_rng(0)
    X = make_features(rng.random((n, n_genes), dtype=np.float32), rng.integers(0, 2, n))
    y = make_outcome(rng.exponential(size=n), rng.random(n) < 0.6)
    tracemalloc.start()
    cox_screen(X, y)
    print(f"Extra memory at {n} by {n_genes}: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    print(f"Input: {n * n_genes * 4 / 1e6:.0f} MB")


def compilation():
    script = """import time, sksubtype as s; data = s.datasets.load_breast_er(); t = time.time()
s.recipes.cox_filter().fit(*data).score(*data); print(f"{time.time() - t:.1f} s")"""
    with tempfile.TemporaryDirectory() as cache:
        for run in ("First fit, compiling", "First fit, cached"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            took = subprocess.check_output([sys.executable, "-c", script], env=environment)
            print(f"{run}: {took.decode().strip()}")


with threadpool_limits(1):
    speed()
    memory()
    compilation()
