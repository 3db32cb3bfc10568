"""The computations behind a discovery report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._data import Outcome, Table, split
from ..metrics._concordance import pair_counts
from ..model_selection import SurvivalKFold, cross_val_risk
from ..model_selection._summary import fold_interval
from ..models import CoxRiskScore
from ..signature import Signature
from ..stats import cox_screen
from ..validation import PermutationResult, permutation_test

MIN_EVENTS = 10
N_FOLDS = 5


@dataclass(frozen=True)
class Discovery:
    """A screen, a model, and its performance out of fold."""

    table: Table
    screen: pd.DataFrame
    signature: Signature
    training_risk: np.ndarray
    scores: pd.DataFrame  # concordance by fold; columns are (model, subtype code or -1 for all)
    out_of_fold: pd.DataFrame  # of the genes alone, in the first repeat
    permutation: PermutationResult | None

    def estimate(
        self, model: str, code: int = -1, less: str | None = None
    ) -> tuple[float, float, float]:
        """A mean concordance, or its difference from the model `less`, with a 95% interval."""
        if less:
            return fold_interval(
                self.scores[model, code] - self.scores[less, code], 1 / (N_FOLDS - 1)
            )
        middle, lower, upper = np.clip(
            fold_interval(self.scores[model, code], 1 / (N_FOLDS - 1)), 0, 1
        )
        return middle, lower, upper


def discover(
    X: pd.DataFrame, y: np.ndarray, model: Any, *, fdr: float, n_repeats: int, n_permutations: int,
    random_state: int, n_jobs: int | None,
) -> Discovery:  # fmt: skip
    table = split(X)
    if y["event"].sum() < MIN_EVENTS or not len(table.genes):
        raise ValueError(
            f"The cohort has {y['event'].sum()} events and {len(table.genes)} genes; an analysis "
            f"needs {MIN_EVENTS} events and a gene. Check the event coding."
        )
    screen = cox_screen(X, y, fdr=fdr, ph_test=True, n_jobs=n_jobs)
    fitted = clone(model).fit(X, y)
    genes_only = X.drop(columns=table.covariates.columns)
    inputs = {"genes": (model, genes_only)}
    if table.covariates.shape[1]:
        inputs |= {"clinical": (CoxRiskScore(), table.roles), "combined": (model, X)}

    splits = list(SurvivalKFold(N_FOLDS, True, random_state, n_repeats=n_repeats).split(X, y))
    risks = {name: cross_val_risk(*pair, y, splits, n_jobs=n_jobs) for name, pair in inputs.items()}
    scores = {
        (name, code): [
            _concordance(
                y[test], found["risk"][found["fold"] == fold].to_numpy(), table.codes[test], code
            )
            for fold, (_, test) in enumerate(splits)
        ]
        for name, found in risks.items()
        for code in range(-1, table.n_groups)
    }
    permutation = None
    if n_permutations:
        permutation = permutation_test(
            model, X, y, n_permutations, random_state=random_state, n_jobs=n_jobs
        )
    first = risks["genes"][risks["genes"]["fold"] < N_FOLDS]
    return Discovery(
        table,
        screen,
        Signature.from_estimator(fitted, X),
        fitted.predict(X),
        pd.DataFrame(scores),
        first,
        permutation,
    )


def _concordance(y: np.ndarray, risk: np.ndarray, codes: np.ndarray, code: int) -> float:
    """Within subtype; NaN, quietly, where a small subtype leaves a fold no pair."""
    rows = (codes == code) | (code < 0)
    agreeing, comparable = pair_counts(
        Outcome(y["time"][rows], y["event"][rows]), risk[rows], codes[rows]
    )
    return agreeing.sum() / comparable.sum() if comparable.any() else np.nan
