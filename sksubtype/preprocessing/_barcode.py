"""Call each gene expressed or silent in each sample."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr, ndtri_exp
from sklearn.utils import Tags

from .._base import Transformer
from .._data import Table, listing
from .._options import check_choice, check_number
from ..stats._barcode import fit_barcodes


class Barcoder(Transformer):
    """The gene expression barcode of McCall et al., for log2 single-channel intensities.

    A gene's silent values are normal with mean ``mu`` and deviation ``tau``, and a value far above
    them is expressed. Frozen vectors for the platform are best. Without them both are estimated
    from the cohort, which makes the barcodes approximate; give it all genes, before any filter.

    Parameters
    ----------
    cutoff : float, default=6.5
        A value is expressed if its LOD, ``-log10 P(z or more)``, exceeds this.
    mu, tau : Series, dict, array-like or float, optional
        Frozen values, used as they are. A Series or dict is matched to the genes by name.
    output : {"binary", "z", "p", "lod"}, default="binary"
        Calls of 1 and 0, or the statistic behind them.
    n_jobs : int, optional
        Threads for the estimation.

    Attributes
    ----------
    mu_, tau_ : Series
        Each gene's silent distribution.
    results_ : DataFrame
        For each gene: ``mu`` and ``tau``; and, if estimated, the expressed share ``p`` and
        ``always_expressed``, which marks genes that show no silent mode and take the prior's.
    prior_ : tuple
        If estimated: ``xi``, ``spread``, ``alpha`` and ``beta``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sksubtype import Barcoder
    >>> X = pd.DataFrame({"XIST": [4.1, 11.8, 3.9]})
    >>> Barcoder(mu={"XIST": 4.0}, tau={"XIST": 0.2}).fit_transform(X)["XIST"].tolist()
    [0.0, 1.0, 0.0]
    """

    def __init__(
        self,
        cutoff: float = 6.5,
        mu: Any = None,
        tau: Any = None,
        output: str = "binary",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.cutoff = cutoff
        self.mu = mu
        self.tau = tau
        self.output = output
        self.n_jobs = n_jobs

    def _learn(self, table: Table, y: Any) -> None:
        check_number("cutoff", self.cutoff, 0)
        check_choice("output", self.output, ("binary", "z", "p", "lod"))
        if (self.mu is None) != (self.tau is None):
            raise ValueError("Give both mu and tau, or neither.")
        highest = _check_scale(table.values)
        if self.mu is not None:
            columns = {name: _per_gene(getattr(self, name), name, table) for name in ("mu", "tau")}
            if (columns["tau"] <= 0).any():
                raise ValueError(
                    f"tau must be positive; see {listing(table.genes[columns['tau'] <= 0])}."
                )
        elif np.isnan(highest):
            columns = {"mu": np.zeros(len(table.genes)), "tau": np.ones(len(table.genes))}
        else:
            columns = fit_barcodes(table.values, highest, self.n_jobs)._asdict()
            self.prior_ = columns.pop("prior")
        self.results_ = pd.DataFrame(columns, index=table.genes.rename("gene"))
        self.mu_, self.tau_ = self.results_["mu"], self.results_["tau"]

    def _apply(self, table: Table) -> np.ndarray:
        _check_scale(table.values)
        z = (table.values - self.mu_.to_numpy()) / self.tau_.to_numpy()
        if self.output == "binary":
            return np.heaviside(z + ndtri_exp(-self.cutoff * np.log(10)), 0.0)
        if self.output == "lod":
            return log_ndtr(-z) / -np.log(10)
        return ndtr(-z) if self.output == "p" else z

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _check_scale(values: np.ndarray) -> float:
    """Refuse what cannot be log2 intensities, and return the highest value."""
    need = (
        "Barcoder needs log2 single-channel intensities (about 0 to 16), and X is on another scale"
    )
    highest = float(np.fmax.reduce(values, axis=None, initial=np.nan))
    if highest > 30:
        raise ValueError(f"{need}: it reaches {highest:g}. If it is linear, take log2 first.")
    negative = np.count_nonzero(values < 0) / max(values.size, 1)
    if negative > 0.1:
        raise ValueError(
            f"Negative values in data ({negative:.0%}). {need}, such as z-scores or log ratios. "
            "Those cannot be barcoded; start from the intensities."
        )
    return highest


def _per_gene(given: Any, name: str, table: Table) -> np.ndarray:
    if isinstance(given, dict | pd.Series):
        series = pd.Series(given, dtype=float)
        values = series.set_axis(series.index.astype(str)).reindex(table.genes.astype(str))
    elif np.shape(given) in ((), (len(table.genes),)):
        values = np.broadcast_to(given, len(table.genes))
    else:
        raise ValueError(f"{name} has shape {np.shape(given)}, but X has {len(table.genes)} genes.")
    values = np.array(values, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} has no value for {listing(table.genes[~np.isfinite(values)])}.")
    return values
