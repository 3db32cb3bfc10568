"""Folds that are balanced in subtypes and events."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import check_random_state

from .._data import deal_folds, read_subtype, split_outcome
from .._options import check_number


class SurvivalKFold(BaseCrossValidator):
    """K-fold cross-validation, stratified on subtype and event.

    Cells too small to reach every fold are merged within their subtype, so any subtype with two or
    more patients is in every training set.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    shuffle : bool, default=False
        Deal patients in random order. Otherwise they are dealt in the order of their rows.
    random_state : int or RandomState, optional
        The seed, with `shuffle`.
    n_repeats : int, default=1
        With `shuffle`, how many times to split afresh.
    by_subtype : bool, default=True
        If false, stratify on the event alone.

    Examples
    --------
    >>> from sksubtype.datasets import load_breast_er
    >>> from sksubtype.model_selection import SurvivalKFold
    >>> X, y = load_breast_er()
    >>> [int(y["event"][test].sum()) for _, test in SurvivalKFold(3).split(X, y)]
    [17, 17, 17]
    """

    def __init__(
        self,
        n_splits: int = 5,
        shuffle: bool = False,
        random_state: Any = None,
        *,
        n_repeats: int = 1,
        by_subtype: bool = True,
    ) -> None:
        check_number("n_splits", n_splits, 2, whole=True)
        check_number("n_repeats", n_repeats, 1, whole=True)
        if not shuffle and (random_state is not None or n_repeats > 1):
            raise ValueError("random_state and n_repeats have no effect unless shuffle=True.")
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_repeats = n_repeats
        self.by_subtype = by_subtype

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds over all repeats."""
        return self.n_splits * self.n_repeats

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each fold's training and test positions.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_columns)
            Only its ``subtype`` column is read.
        y : structured array of shape (n_samples,)
            Event and time.
        groups : None
            Not supported; for several samples of one patient use ``GroupKFold``.

        Yields
        ------
        train, test : ndarray
        """
        if groups is not None:
            raise ValueError("SurvivalKFold does not keep groups together. Use GroupKFold.")
        codes = read_subtype(X)[1] if self.by_subtype else np.zeros(len(X), dtype=int)
        event = split_outcome(y, len(codes)).event
        if self.n_splits > len(codes):
            raise ValueError(f"{len(codes)} patients cannot fill n_splits={self.n_splits} folds.")
        rng = check_random_state(self.random_state) if self.shuffle else None
        for _ in range(self.n_repeats):
            folds = deal_folds(codes, event, self.n_splits, rng)
            for fold in range(self.n_splits):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def read_cv(cv: Any, random_state: Any = 0) -> Any:
    """A splitter from a splitter, a list of splits, or a number of shuffled survival folds."""
    if cv is None or isinstance(cv, int | np.integer):
        return SurvivalKFold(5 if cv is None else int(cv), shuffle=True, random_state=random_state)
    return check_cv(cv)
