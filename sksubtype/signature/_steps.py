"""Preprocessing steps as plain data: taken from fitted transformers, applied to new cohorts.

A step is a dict. It reads its ``genes``, of which the next step needs some or all.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from .._base import Selector
from .._data import fill_missing, split
from ..compose import OnGenes
from ..feature_selection import BarcodeFilter
from ..preprocessing import (
    Barcoder,
    HousekeepingNormalizer,
    LogCPM,
    ProbeCollapser,
    QuantileNormalizer,
    RankNormalizer,
)
from ..preprocessing._barcode import barcodes
from ..preprocessing._probes import average_probes
from ..preprocessing._rank import normal_scores, order_statistics
from ..preprocessing._samplewise import log_cpm, map_to_quantiles, relative_expression
from ..stats._scaling import Scale

#: Steps whose result for one gene depends on all the others.
WHOLE_SAMPLE = ("log_cpm", "quantile")


def unsupported(step: Any) -> ValueError:
    name = type(step).__name__
    name += f"({type(step.estimator).__name__})" if hasattr(step, "estimator") else ""
    return ValueError(
        f"A Signature cannot hold the step {name}. It takes sksubtype's selectors and normalisers, "
        "OnGenes(StandardScaler()), and a linear or centroid model; wrap another library's linear "
        "model in OnGenes."
    )


def is_opaque(step: Any) -> bool:
    """Whether `step` wraps a foreign transformer that is neither a scaler nor a selector."""
    inner = step.estimator_ if isinstance(step, OnGenes) else None
    return not (inner is None or isinstance(inner, StandardScaler) or hasattr(inner, "get_support"))


def export_step(step: Any, needed: list[str]) -> dict[str, Any] | None:
    """What `step` does to produce the genes `needed`; ``None`` if it only drops others."""
    if isinstance(step, BarcodeFilter) and step.output == "binary" and step.barcoder_ is not None:
        step = step.barcoder_
    if isinstance(step, Selector):
        return None
    if not hasattr(step, "schema_"):
        raise unsupported(step)
    names = step.schema_.genes.astype(str)
    at = names.get_indexer(needed)
    if isinstance(step, LogCPM):
        return {"kind": "log_cpm", "genes": names.tolist()}
    if isinstance(step, QuantileNormalizer):
        return {"kind": "quantile", "genes": names.tolist(), "quantiles": step.quantiles_}
    if isinstance(step, HousekeepingNormalizer):
        keepers = [str(name) for name in step.housekeepers_]
        genes = list(dict.fromkeys(needed + keepers))
        settings = {"housekeepers": keepers, "ct": bool(step.ct)}
        medians = step.medians_[names.get_indexer(genes)]
        return {"kind": "housekeeping", "genes": genes, "medians": medians} | settings
    if isinstance(step, ProbeCollapser):
        targets = step.probes_.astype(str)
        targets = targets[targets.isin(needed)]
        return {"kind": "probes", "genes": list(map(str, targets.index)), "to": targets.tolist()}
    if isinstance(step, RankNormalizer):
        return {"kind": "rank", "genes": needed, "quantiles": step.quantiles_[at]}
    if isinstance(step, Barcoder):
        frozen = {"mu": step.mu_.to_numpy()[at], "tau": step.tau_.to_numpy()[at]}
        settings = {"cutoff": step.cutoff, "output": step.output}
        scale = step.input_scale_.take(at)._asdict()
        return {"kind": "barcode", "genes": needed} | frozen | settings | scale
    if isinstance(step, OnGenes):
        return _export_foreign(step, needed, at)
    raise unsupported(step)


def _export_foreign(step: OnGenes, needed: list[str], at: np.ndarray) -> dict[str, Any]:
    inner, count = step.estimator_, len(step.schema_.genes)
    centre, scale = np.zeros(count), np.ones(count)
    if isinstance(inner, StandardScaler):
        centre = inner.mean_ if inner.with_mean else centre
        scale = inner.scale_ if inner.with_std else scale
    fill = np.full(count, np.nan) if step.medians_ is None else step.medians_
    numbers = {"fill": fill[at], "centre": centre[at], "scale": scale[at]}
    return {"kind": "affine", "genes": needed} | numbers


def apply_step(step: dict[str, Any], frame: pd.DataFrame, by_cohort: bool) -> pd.DataFrame:
    """Run `step` on `frame`, in which a gene that the cohort lacks is all NaN and stays so."""
    table = split(frame.reindex(columns=step["genes"]), check_finite=False)
    values, genes = table.values, table.genes

    def array(name: str) -> np.ndarray:
        return np.asarray(step[name], dtype=float)

    match step["kind"]:
        case "log_cpm":
            out = log_cpm(table)
        case "quantile":
            out = map_to_quantiles(values, array("quantiles"))
        case "housekeeping":
            out = relative_expression(table, step["housekeepers"], step["ct"], array("medians"))
        case "probes":
            probes = pd.Series(step["to"], genes)
            out, genes = average_probes(table, probes), pd.Index(probes.unique())
        case "rank":
            own = order_statistics(values, len(values)) if by_cohort else array("quantiles")
            out = normal_scores(values, own)
        case "barcode":
            if by_cohort:
                values = Scale(array("mean"), array("variance")).impose(values, table.codes)
            out = barcodes(values, array("mu"), array("tau"), step["cutoff"], step["output"])
        case "affine":
            fill = np.where(np.isnan(values).all(axis=0) & (len(values) > 1), np.nan, array("fill"))
            out = (fill_missing(values, fill) - array("centre")) / array("scale")
        case kind:
            raise ValueError(f"The signature holds a step of unknown kind {kind!r}.")
    return pd.DataFrame(out, frame.index, genes, copy=False)
