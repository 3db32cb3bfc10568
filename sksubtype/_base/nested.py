"""Hand data to an estimator inside another, and read back what it selected."""

from typing import Any

import numpy as np
import pandas as pd

from .._data import Outcome, Table, fill_missing, listing
from .._reach import flatten
from .step import Step


def genes_alone(table: Table, medians: np.ndarray | None) -> Any:
    """The genes for a foreign step: under text names, and with `medians` for missing values."""
    values = (
        table.values.astype(float, copy=False)
        if medians is None
        else fill_missing(table.values, medians)
    )
    if not table.is_frame:
        return values
    return pd.DataFrame(values, index=table.index, columns=table.genes.astype(str), copy=False)


def as_target(y: Any) -> Any:
    return y.pack() if isinstance(y, Outcome) else y


def last_selector(selector: Any) -> Any:
    """The step of a fitted `selector`, or of a pipeline, that had the last word."""
    last = flatten(selector)[-1]
    if not hasattr(last, "genes_"):
        raise TypeError(
            f"{type(last).__name__} has no genes_, so it is no selector here. Wrap another "
            "library's selector in OnGenes."
        )
    return last


def gene_mask(genes: pd.Index, chosen: Any) -> np.ndarray:
    """`chosen` as a mask over `genes`."""
    mask = genes.isin(chosen)
    if mask.sum() < len(chosen):
        raise ValueError(
            f"The selector chose {listing(name for name in chosen if name not in genes)}, which "
            "X does not have. Put steps that rename genes before this one."
        )
    return mask


def foreign_slopes(estimator: Any) -> np.ndarray | None:
    """The coefficients of another library's linear risk model, if it is one."""
    coef = getattr(estimator, "coef_", None)
    if coef is None or isinstance(estimator, Step):
        return None
    return np.asarray(coef) if np.ndim(coef) == 1 else np.asarray(coef)[:, -1]  # a path's end


def genes_in_use(model: Any) -> list[str]:
    """The genes that a fitted model's risk depends on, as its last step knows them."""
    last = flatten(model)[-1]
    if hasattr(last, "estimators_") and isinstance(last, Step):
        return sorted({gene for own in last.estimators_.values() for gene in genes_in_use(own)})
    if isinstance(last, Step) and getattr(last, "estimator_", None) is not None:
        return genes_in_use(last.estimator_)
    if isinstance(last, Step):
        coef = getattr(last, "coef_", None)
        genes = last.schema_.genes if coef is None else coef.index[coef.to_numpy().any(axis=1)]
        return genes.astype(str).tolist()
    count = getattr(last, "n_features_in_", 0)
    names = np.asarray(getattr(last, "feature_names_in_", [f"x{j}" for j in range(count)]))
    slopes = foreign_slopes(last)
    return (names if slopes is None else names[slopes != 0]).tolist()


def can_memorise(model: Any) -> bool:
    """Whether a fitted model lacks coefficients, as forests do; its training risks then mislead."""
    last = flatten(model)[-1]
    if isinstance(last, Step):
        return getattr(last, "estimator_", None) is not None and can_memorise(last.estimator_)
    return foreign_slopes(last) is None
