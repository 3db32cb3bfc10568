"""Validate a signature in other cohorts."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.risk_model import POOLED
from .._data import (
    CLINICAL,
    CovariateCoder,
    Table,
    encode_labels,
    listing,
    read_cohorts,
    split_outcome,
    suggest,
)
from .._options import check_choice
from ..metrics._censoring import supported_horizons
from ..signature import Signature
from ..signature._apply import find_genes
from ..signature._signature import sample_digests
from ..stats._baseline import survival_curves
from ..stats._cox_fit import coefficient_table
from . import _tables
from ._random import MAX_SIZE, random_signatures
from ._tables import Patients, Rows

_KEYS = ["cohort", "subtype", "stratum"]


@dataclass(frozen=True, repr=False)
class Validation:
    """What :func:`validate` returns. In every table, ``"all"`` is all subtypes or strata.

    Attributes
    ----------
    cohorts : DataFrame
        For each cohort: gene ``coverage``, the ``rescale`` used, and the ``overlap`` of its sample
        ids with the training cohort's.
    concordance : DataFrame
        Harrell's C within subtype, with ``se``, ``lower`` and ``upper``, for each ``model``:
        ``"genes"``, the frozen gene score; ``"clinical"`` and ``"combined"``, Cox models of the
        covariates without and with that score, fitted in this cohort; their paired
        ``"difference"``; and ``"frozen"``, the whole trained model, if it has covariates.
    hazard_ratios : DataFrame
        The gene score ``"per_sd"`` and its high-risk ``"group"``, raw and ``adjusted``.
    tests : DataFrame
        ``n``, ``events`` and the ``high_risk`` share; ``p_added``, the likelihood-ratio test of the
        score beside the covariates; ``p_subtype``, that of equal hazard ratios per SD in all
        subtypes; ``p_ph``, for proportional hazards; and the ``calibration_slope``, ideally 1.
    calibration : DataFrame
        ``predicted`` and ``observed`` survival at the horizon, in thirds of risk; empty for a gene
        list, or a foreign model with no coefficients.
    pooled : DataFrame
        Random-effects means of the hazard ratios, where two or more cohorts have one.
    random : DataFrame
        With `n_random`: the gene list's ``percentile`` among random ones, and the share of those
        that are ``significant``.
    predictions : DataFrame
        Each patient's ``subtype``, ``time``, ``event``, gene ``score`` and ``group``.

    Examples
    --------
    >>> from sksubtype import Signature
    >>> from sksubtype.datasets import make_subtype_survival
    >>> from sksubtype.validation import validate
    >>> found = validate(Signature.from_genes(["g000"]), make_subtype_survival(random_state=0))
    >>> found.tests["subtype"].tolist()
    ['all', 'A', 'B']
    """

    cohorts: pd.DataFrame
    concordance: pd.DataFrame
    hazard_ratios: pd.DataFrame
    tests: pd.DataFrame
    calibration: pd.DataFrame
    pooled: pd.DataFrame
    random: pd.DataFrame
    predictions: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """The main figures, with one row for each cohort, subtype and stratum."""
        ratios = self.hazard_ratios.query("term == 'per_sd' and not adjusted").set_index(_KEYS)
        concordance = self.concordance.set_index([*_KEYS, "model"])["concordance"].unstack()
        parts = concordance.add_prefix("c_"), ratios[["hr", "hr_lower", "hr_upper"]]
        tests = self.tests.set_index(_KEYS)
        return tests[["n", "events", "high_risk"]].join([*parts, tests[["p_added", "p_subtype"]]])

    def __repr__(self) -> str:
        rescaled = (self.cohorts["rescale"] == "cohort").all()
        note = (
            "Genes were rescaled within each cohort."
            if rescaled
            else "The training scale was kept."
        )
        return f"{note}\n{self.summary.to_string(float_format='{:.3g}'.format)}"


def validate(
    signature: Any,
    cohorts: Any,
    strata: Any = None,
    *,
    rescale: str = "cohort",
    horizon: float | None = None,
    n_random: int = 0,
    probe_map: Any = None,
    min_coverage: float = 0.8,
) -> Validation:
    """Test a frozen signature in cohorts that it was not trained on.

    The cohorts' ``clinical__*`` columns are the clinical model that the genes must add to. A cohort
    that shares sample ids with the training data gets a warning.

    Parameters
    ----------
    signature : Signature or estimator
        A signature, or a fitted risk model, pipeline or search, with any foreign step in
        :class:`~sksubtype.OnGenes`.
    cohorts : dict or tuple
        From a name to ``(X, y)``; or one such pair.
    strata : str or dict, optional
        Also report within the levels of this covariate, such as ``"stage"``; or of these labels,
        given for each cohort by its name.
    rescale : {"cohort", "training"}, default="cohort"
        Bring each cohort's genes to the training mean and SD, or keep the frozen scale.
    horizon : float, optional
        The time for calibration, which needs the training cohort's unit of time. By default, each
        cohort's median event time.
    n_random : int, default=0
        Also place the signature's genes among this many random sets in each cohort, by
        :func:`random_signatures`.
    probe_map, min_coverage
        As in :class:`~sksubtype.Signature`.

    Returns
    -------
    Validation

    Examples
    --------
    >>> from sksubtype import CoxRiskScore
    >>> from sksubtype.datasets import make_subtype_survival
    >>> from sksubtype.validation import validate
    >>> training, other = (make_subtype_survival(300, 20, random_state=seed) for seed in (0, 1))
    >>> found = validate(CoxRiskScore().fit(*training), {"other": other})
    >>> bool(found.concordance["lower"].min() > 0.6)
    True
    """
    check_choice("rescale", rescale, ("cohort", "training"))
    signature = signature if isinstance(signature, Signature) else Signature._wrap(signature)
    head, trained_on = signature.head, set(signature.sample_digests)
    rows: dict[str, Rows] = defaultdict(list)
    predictions = {}
    cohorts = read_cohorts(cohorts)
    if isinstance(strata, Mapping) and (unknown := strata.keys() - cohorts.keys()):
        raise ValueError(
            f"strata names {listing(unknown)}, but the cohorts are {listing(cohorts)}."
        )
    for name, (X, y) in cohorts.items():
        try:
            found = signature._apply(X, rescale, probe_map, min_coverage)
        except ValueError as error:
            raise ValueError(f"In cohort {name!r}: {error}") from None
        table, outcome = found.table, split_outcome(y)
        groups = signature._groups(found, found.gene_risk)
        overlap = sum(digest in trained_on for digest in sample_digests(table.index, outcome.time))
        if table.index.dtype.kind in "iu" and overlap < 0.2 * len(y):
            overlap = 0  # a row number and a rounded time can agree by chance
        _warn(name, overlap, groups, bool(head.genes))
        about = {"coverage": found.coverage.share, "rescale": rescale, "overlap": overlap}
        rows["cohorts"].append({"cohort": name, "n": len(y)} | about)
        labels = np.array(table.levels.tolist() or [POOLED], dtype=object)[table.codes]
        columns = {
            "subtype": labels,
            **outcome._asdict(),
            "score": found.gene_risk,
            "group": groups,
        }
        predictions[name] = pd.DataFrame(columns, table.index)

        if n_random and head.genes:
            rows["random"].append(
                {"cohort": name} | _among_random(head.genes, X, y, probe_map, n_random)
            )

        whole = bool(head.covariates) and all(column in table.roles for column in head.covariates)
        calibrates = bool(head.baselines) and (whole or not head.covariates)
        if head.covariates and not whole:
            warnings.warn(
                f"Cohort {name!r} lacks some of the model's covariates "
                f"({listing(head.covariates)}), "
                "so only the gene score is validated, without calibration.",
                stacklevel=2,
            )
        risk = signature._risk(found) if whole else found.gene_risk
        eta = signature._log_hazard_ratio(found, risk)
        covariates = CovariateCoder.learn(table.covariates).encode(table.covariates)
        everyone = Patients(outcome, table.codes, covariates, found.gene_risk, groups)
        for subtype, stratum, members in _subsets(table, strata, name):
            key, patients = (
                dict(zip(_KEYS, (name, subtype, stratum), strict=True)),
                everyone.take(members),
            )
            parts = {
                "concordance": _tables.concordance_rows(patients, risk[members] if whole else None),
                "hazard_ratios": _tables.hazard_ratio_rows(patients),
                "tests": [_tables.significance_row(patients)],
            }
            if calibrates:
                slope = coefficient_table(patients.cox(eta[members]))["coef"].item()
                parts["tests"][0]["calibration_slope"] = slope
                times = supported_horizons(outcome, horizon)
                curves = survival_curves(head.baselines, found.codes[members], eta[members], times)
                parts["calibration"] = _tables.calibration_rows(
                    patients.outcome, curves[:, 0], times[0]
                )
            for title, part in parts.items():
                rows[title] += [key | row for row in part]

    frames = {
        title: pd.DataFrame(rows[title])
        for title in ("concordance", "hazard_ratios", "tests", "calibration", "random")
    }
    return Validation(
        cohorts=pd.DataFrame(rows["cohorts"]).set_index("cohort"),
        pooled=_pool(frames["hazard_ratios"]),
        predictions=pd.concat(predictions, names=["cohort", "sample"]),
        **frames,
    )


def _among_random(
    genes: list[str], X: Any, y: np.ndarray, probe_map: Any, count: int
) -> dict[str, Any]:
    table, own, _ = find_genes(genes, X, probe_map)
    own = own.loc[:, own.std() > 0]
    others = table.take(genes=~table.genes.astype(str).isin(own.columns)).to_frame()
    if own.shape[1] > min(MAX_SIZE, others.shape[1]):
        warnings.warn(
            f"A signature of {own.shape[1]} genes is too long to compare with random ones; the "
            f"limit is {MAX_SIZE}, or half the genes. Shorten it with max_genes.",
            stacklevel=3,
        )
        return {"percentile": np.nan}
    found = random_signatures(
        pd.concat([others, own], axis=1),
        y,
        n_signatures=count,
        random_state=0,
        signature=own.columns,
    )
    return found.summary.drop(columns="independent").iloc[0].to_dict()


def _warn(name: Any, overlap: int, groups: np.ndarray, has_genes: bool) -> None:
    if overlap:
        warnings.warn(
            f"{overlap} sample ids of cohort {name!r} overlap the training cohort's, so its "
            "results are optimistic. Leave those patients out.",
            stacklevel=3,
        )
    levels, counts = np.unique(groups, return_counts=True)
    if has_genes and counts.max() > 0.95 * len(groups):
        warnings.warn(
            f"{counts.max() / len(groups):.0%} of cohort {name!r} is called "
            f"{listing(levels[[counts.argmax()]])}, so its risk groups say little. Check that "
            "it is on the training scale, or use rescale='cohort'.",
            stacklevel=3,
        )


def _subsets(table: Table, strata: Any, cohort: Any) -> Iterator[tuple[Any, Any, np.ndarray]]:
    yield POOLED, POOLED, np.ones(len(table.codes), dtype=bool)
    for code, level in enumerate(table.levels if table.n_groups > 1 else []):
        yield level, POOLED, table.codes == code
    labels = strata.get(cohort) if isinstance(strata, Mapping) else strata
    if isinstance(labels, str):
        column = CLINICAL + labels.removeprefix(CLINICAL)
        if column not in table.roles:
            raise ValueError(
                f"Cohort {cohort!r} has no covariate {column!r}. {suggest(column, table.roles)}"
            )
        labels = table.roles[column]
    elif isinstance(labels, pd.Series) and not labels.index.equals(table.index):
        labels = labels.reindex(table.index)
    if labels is not None:
        levels, codes = encode_labels(labels, "The stratum")
        if len(codes) != len(table.codes) or len(levels) > 20:
            raise ValueError("strata must give each patient one of at most 20 labels.")
        for code, level in enumerate(levels):
            yield POOLED, level, codes == code


def _pool(ratios: pd.DataFrame) -> pd.DataFrame:
    keys = ["subtype", "stratum", "term", "adjusted"]
    return pd.DataFrame(
        dict(zip(keys, key, strict=True)) | _tables.pool(estimates)
        for key, estimates in ratios[ratios["status"] == "ok"].groupby(keys, sort=False)
        if len(estimates) > 1
    )
