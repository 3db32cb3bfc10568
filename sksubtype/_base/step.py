"""Reading ``X`` by role in ``fit``, and by name afterwards."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._data import Schema, Table, is_outcome, split, split_with_outcome


class Step(BaseEstimator):
    """Base of every estimator."""

    _needs_outcome = False
    _uses_subtype = True

    def _read_training(self, X: Any, y: Any) -> tuple[Table, Any]:
        """The table, as one group unless ``by_subtype``, and the `Outcome` if `y` is one."""
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)  # a fit that fails must not leave parts of the last one in use
        if self._needs_outcome or is_outcome(y):
            table, outcome = split_with_outcome(X, y)
        else:
            table, outcome = split(X), None
        by_subtype = self._uses_subtype and getattr(self, "by_subtype", True)
        return table if by_subtype else table.pooled(), outcome

    def _finish_fit(self, table: Table) -> None:
        self.schema_ = Schema.of(table)
        self.n_features_in_ = len(table.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training columns, if they were a DataFrame's."""
        if not (self.__sklearn_is_fitted__() and self.schema_.from_frame):
            raise AttributeError("feature_names_in_ exists only after fitting on a DataFrame.")
        return self.schema_.columns.to_numpy(dtype=object, copy=True)

    def _read(self, X: Any) -> Table:
        check_is_fitted(self)
        return self.schema_.read(X, type(self).__name__)

    def _input_names(self, input_features: Any) -> np.ndarray:
        """The names for ``get_feature_names_out`` to start from."""
        check_is_fitted(self)
        names = self.schema_.columns.to_numpy(dtype=object)
        if input_features is None:
            return names
        given = np.asarray(input_features, dtype=object)
        if self.schema_.from_frame and not np.array_equal(given, names):
            raise ValueError("input_features is not equal to feature_names_in_.")
        if len(given) != len(names):
            raise ValueError(f"input_features should have length equal to {len(names)}.")
        return given

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self._needs_outcome
        return tags
