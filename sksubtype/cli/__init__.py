"""The ``sksubtype`` command."""

import warnings
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from sklearn.model_selection import cross_val_score

from .._data import make_features, make_outcome, suggest
from ..datasets import load_breast_er
from ..feature_selection import InteractionCoxSelector, UnivariateCoxSelector
from ..model_selection import SurvivalKFold
from ..recipes import recommended

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Find and validate prognostic gene signatures."""


@app.command()
def discover(
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    expression: Annotated[Path | None, typer.Argument(help="CSV: samples by genes.")] = None,
    clinical: Annotated[Path | None, typer.Argument(help="CSV: time, event, subtype.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the folds.")] = 0,
) -> None:
    """Screen genes and cross-validate a risk model. With no files, use a built-in cohort."""
    try:
        if (out / "genes.csv").exists():
            raise ValueError(f"{out} already holds results. Choose another --out.")
        X, y = load_breast_er() if expression is None else _read(expression, clinical)
        selector = InteractionCoxSelector() if "subtype" in X else UnivariateCoxSelector()
        genes = selector.fit(X, y).results_
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*left untested")
            scores = cross_val_score(
                recommended(30), X, y,
                cv=SurvivalKFold(5, shuffle=True, random_state=seed), error_score="raise",
            )  # fmt: skip
        out.mkdir(parents=True, exist_ok=True)
        genes.to_csv(out / "genes.csv")
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    typer.echo(f"{len(X)} patients, {y['event'].sum()} events, {len(genes)} genes")
    typer.echo(f"Prognostic at FDR 0.05: {len(selector.genes_)} genes")
    typer.echo(f"Cross-validated concordance, within subtype: {np.nanmean(scores):.3f}")
    typer.echo(f"Wrote {out / 'genes.csv'}")


def _read(expression: Path, clinical: Path | None) -> tuple[pd.DataFrame, np.ndarray]:
    if clinical is None:
        raise ValueError("Give the clinical file after the expression file.")
    table = pd.read_csv(clinical, index_col=0)
    for name in ("time", "event"):
        if name not in table:
            raise ValueError(f"{clinical} has no column {name!r}. {suggest(name, table.columns)}")
    X = make_features(pd.read_csv(expression, index_col=0), table.get("subtype"), table[[]])
    return X, make_outcome(table["time"], table["event"])
