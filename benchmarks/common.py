"""Timing, tables and the real cohorts, for the scripts in this folder."""

import argparse
import time
import warnings
from pathlib import Path

import pandas as pd

from sksubtype import make_features, make_outcome

PANEL = (
    "lung_tcga",
    "lung_gse3141",
    "lung_chemores_mirna",
    "dlbcl_gse10846_chop",
    "dlbcl_gse10846_rchop",
    "glioma_tcga",
    "breast_tcga",
    "gastric_gse26901",
    "gastric_gse62254",
)


def seconds(function, budget=2.0, repeats=9, longest=20):
    """The best of up to `repeats` timings. The first only warms up, unless it is very long."""
    times = []
    while len(times) < repeats and (sum(times[1:]) < budget and sum(times) < longest):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def show(rows):
    """Print `rows`, which are dicts, as a Markdown table."""
    frame = pd.DataFrame(rows)
    print("| " + " | ".join(map(str, frame.columns)) + " |\n|" + "---|" * frame.shape[1])
    for row in frame.itertuples(index=False):
        cells = (
            "" if pd.isna(cell) else f"{cell:,.0f}" if isinstance(cell, float) and cell >= 100
            else f"{cell:.3g}" if isinstance(cell, float) else str(cell)
            for cell in row
        )  # fmt: skip
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def cohort_parser(description):
    """Arguments for a script that reads real cohorts."""
    warnings.filterwarnings("ignore", "Subtype .* left untested")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of NAME/expression.csv.gz, clinical.csv")
    parser.add_argument("--cohorts", nargs="+", default=PANEL)
    return parser


def read_cohort(folder, covariates=()):
    """``X`` and ``y`` of the patients who are complete in `covariates`."""
    expression = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    clinical = pd.read_csv(folder / "clinical.csv", index_col=0).dropna(subset=list(covariates))
    X = make_features(
        expression.loc[clinical.index], clinical.get("subtype"), clinical[list(covariates)]
    )
    return X, make_outcome(clinical["time"], clinical["event"])
