"""Compare estimators on the same folds of several cohorts."""

import json
import os
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from .._base.nested import genes_in_use
from .._data import read_cohorts, split, take_rows
from .._files import write_atomically
from .._options import check_choice
from .._progress import progress_bar
from .._version import __version__
from ..feature_selection import VarianceFilter
from ..metrics import concordance_scorer
from ..models import CoxRiskScore
from ._split import SurvivalKFold, read_cv
from ._summary import CLINICAL_ONLY, Benchmark, summarise


def benchmark(
    estimators: Mapping[str, Any],
    cohorts: Any,
    cv: Any = None,
    scoring: Any = None,
    *,
    n_repeats: int = 3,
    reference: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Benchmark:
    """Cross-validate estimators on the same repeated folds.

    A search is refitted within each training set, which makes it nested. Where a cohort has
    covariates, the model of those alone joins as ``"clinical"``. A fit that fails is recorded,
    with one warning at the end, and the rest go on.

    Parameters
    ----------
    estimators : dict
        From a name to a risk model, pipeline or search.
    cohorts : dict or tuple
        From a name to ``(X, y)``; or one such pair.
    cv : int or splitter, optional
        A number of shuffled survival folds (5 by default), a splitter that needs no groups, or a
        list of splits.
    scoring : callable or dict of callables, optional
        By default, ``{"concordance": concordance_scorer()}``.
    n_repeats : int, default=3
        How many times to split afresh, unless `cv` is a splitter.
    reference : str, optional
        The estimator that the summary's differences are from. By default the clinical model, or
        failing that the first.
    checkpoint : path, optional
        A folder in which each finished fit is recorded. A later call reuses those whose estimator,
        data, fold and scorers are the same.
    progress : bool, optional
        Show a progress bar; by default, in a terminal once the run passes two seconds.
    random_state : int, default=0
        The folds' seed.
    n_jobs : int, optional
        joblib workers.

    Returns
    -------
    Benchmark
        The pair ``results, summary``.

    Examples
    --------
    >>> from sksubtype import CoxRiskScore, recipes
    >>> from sksubtype.datasets import load_breast_er
    >>> from sksubtype.model_selection import benchmark
    >>> models = {"filter": recipes.cox_filter(), "all genes": CoxRiskScore()}
    >>> results, summary = benchmark(models, {"breast": load_breast_er()}, n_repeats=1)
    >>> len(results), summary.index.tolist()
    (10, [('breast', 'filter'), ('breast', 'all genes')])
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ValueError("estimators must be a dict from each estimator's name to the estimator.")
    scorers = {"concordance": concordance_scorer()} if scoring is None else scoring
    scorers = dict(scorers) if isinstance(scorers, Mapping) else {"score": scorers}
    if not all(map(callable, scorers.values())):
        raise ValueError("scoring must hold scorers, such as metrics.concordance_scorer().")
    if reference is not None:
        check_choice("reference", reference, [*estimators, CLINICAL_ONLY])
    if cv is None or isinstance(cv, int):
        cv = SurvivalKFold(cv or 5, shuffle=True, random_state=random_state, n_repeats=n_repeats)
    cv, folder = read_cv(cv), None if checkpoint is None else Path(checkpoint)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)

    rows, tasks, sizes = [], [], {}
    for cohort, (X, y) in read_cohorts(cohorts).items():
        table, models = split(X, check_finite=False), dict(estimators)
        sizes[cohort] = len(table.genes)
        if table.covariates.shape[1]:
            models.setdefault(CLINICAL_ONLY, make_pipeline(VarianceFilter(k=0), CoxRiskScore()))
        data = folder and joblib.hash(
            (
                np.ascontiguousarray(table.values),
                table.genes.tolist(),
                table.roles.to_dict("list"),
                y,
            )
        )
        for fold, (train, test) in enumerate(cv.split(X, y)):
            for name, model in models.items():
                row = {"cohort": cohort, "estimator": name, "fold": fold}
                rows.append(row := row | {"n_train": len(train), "n_test": len(test)})
                record = folder and folder / _record_name(data, model, train, test, scorers)
                if record and (known := _recall(record)):
                    row.update(known)
                else:
                    tasks.append(
                        (row, record, delayed(_evaluate)(model, X, y, train, test, scorers))
                    )

    finished = Parallel(n_jobs, return_as="generator")(task for _, _, task in tasks)
    bar = progress_bar(finished, "Fits", len(tasks), progress)
    for found, (row, record, _) in zip(bar, tasks, strict=True):
        row.update(found)
        if record and found["error"] is None:
            write_atomically(record, json.dumps(found))

    results = pd.DataFrame(rows)
    failed = results.dropna(subset="error")
    if len(failed):
        first = failed.iloc[0]
        warnings.warn(
            f"{len(failed)} of {len(results)} fits failed; see results['error']. The first was "
            f"{first['estimator']!r} on {first['cohort']!r}: {first['error']}",
            stacklevel=2,
        )
    return Benchmark(results, summarise(results, list(scorers), sizes, reference))


def _record_name(data: Any, model: Any, train: Any, test: Any, scorers: Any) -> str:
    try:
        return joblib.hash((__version__, data, clone(model), train, test, scorers)) + ".json"
    except Exception as error:
        raise ValueError(
            "A checkpoint needs estimators and scorers that pickle; replace lambdas and local "
            "functions with module-level ones."
        ) from error


def _evaluate(
    estimator: Any, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray, scorers: Any
) -> dict[str, Any]:
    found: dict[str, Any] = dict.fromkeys([*scorers, "n_genes", "seconds"], np.nan) | {
        "genes": None,
        "error": None,
    }
    try:
        training, held_out = take_rows(X, train), take_rows(X, test)
        start = time.perf_counter()
        model = clone(estimator).fit(training, y[train])
        seconds, genes = time.perf_counter() - start, genes_in_use(model)
    except Exception as error:
        return found | {"error": repr(error)}
    for name, scorer in scorers.items():
        try:
            found[name] = float(scorer(model, held_out, y[test]))
        except Exception as error:
            found["error"] = f"{name}: {error!r}"
    return found | {"n_genes": len(genes), "seconds": seconds, "genes": genes}


def _recall(record: Path) -> dict[str, Any] | None:
    try:
        return json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
