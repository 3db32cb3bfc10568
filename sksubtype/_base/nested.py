"""Hand data to an estimator inside another, and read back what it selected."""

from typing import Any

import numpy as np
import pandas as pd

from .._data import Outcome, Table, fill_missing, listing
from .reach import flatten
from .step import Step


def is_native(estimator: Any) -> bool:
    """Whether `estimator` is or holds one of this package's steps, and so understands roles."""
    return any(isinstance(part, Step) for part in [estimator, *estimator.get_params().values()])


def genes_alone(table: Table, medians: np.ndarray | None) -> Any:
    """The genes for a foreign step: under text names, and with `medians` for missing values."""
    values = table.values if medians is None else fill_missing(table.values, medians)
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
            f"{type(last).__name__} is not one of sksubtype's selectors. Wrap another library's "
            "selector in OnGenes."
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
