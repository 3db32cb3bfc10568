"""The report of a search for prognostic genes in one cohort."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._data import CLINICAL, split_outcome
from ..plotting import SignatureHeatmapDisplay, SlopeDisplay, VolcanoDisplay
from ..recipes import recommended
from ._analysis import N_FOLDS, Discovery, discover
from ._equation import add_equation
from ._page import Report, count, interval
from ._patients import add_group_curves, as_cohort, describe_patients

_SHOWN = 25
_MODELS = {"genes": "Genes alone", "clinical": "Clinical alone", "combined": "Both"}


def discovery_report(
    cohort: Any,
    model: Any = None,
    *,
    fdr: float = 0.05,
    n_repeats: int = 3,
    n_permutations: int = 0,
    random_state: int = 0,
    n_jobs: int | None = None,
    command: str = "",
    notes: Iterable[str] = (),
) -> Report:
    """Screen a cohort's genes, fit and cross-validate a model, and report it in REMARK's order.

    Parameters
    ----------
    cohort : Cohort or tuple
        From :func:`~sksubtype.io.load_cohort`; or ``(X, y)``.
    model : estimator, optional
        Any that exports to a signature; by default, ``recipes.recommended(max_genes=30)``.
    fdr : float, default=0.05
        The screen's false discovery rate.
    n_repeats : int, default=3
        Repeats of five-fold cross-validation.
    n_permutations : int, default=0
        Shuffles for a permutation p-value; each costs five fits.
    random_state : int, default=0
        The seed.
    n_jobs : int, optional
        Workers.
    command, notes : str, iterable of str
        A command line to record, and remarks to list; `notes` is read after the analysis.

    Returns
    -------
    Report
        With ``genes.csv``, ``signature.json``, ``predictions.csv`` and ``exclusions.csv``.

    Examples
    --------
    >>> from sksubtype.datasets import make_subtype_survival
    >>> from sksubtype.report import discovery_report
    >>> report = discovery_report(make_subtype_survival(200, 20, random_state=0), n_repeats=1)
    >>> report.verdict["Does the signature predict?"]
    'Yes. Cross-validated concordance within subtype is 0.7...'
    """
    cohort, model = as_cohort(cohort), recommended(30) if model is None else model
    X, y = cohort.X, split_outcome(cohort.y).pack()
    found = discover(
        X,
        y,
        model,
        fdr=fdr,
        n_repeats=n_repeats,
        n_permutations=n_permutations,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    hits = (
        found.screen["pattern"] != "none" if "pattern" in found.screen else found.screen["q"] <= fdr
    )
    verdict = {
        "Does the signature predict?": _predicts(found),
        "Does it add to the clinical variables?": _adds(found),
        "Is it specific to a subtype?": _specific(found, hits, fdr),
    }
    report = Report("Prognostic gene discovery", verdict)
    describe_patients(report, {"discovery": cohort})
    _add_genes(report, found, hits, fdr)
    _add_performance(report, found, X, y, n_repeats)

    report.add("heading", "The model")
    genes = found.signature.head.genes
    if genes and not any(answer.startswith("Yes") for answer in list(verdict.values())[:2]):
        report.add("text", "This model was not shown to predict, so its genes are no finding.")
    add_equation(report, found.signature)
    shown = X.loc[:, X.columns.astype(str).isin([*genes[:500], "subtype"])]
    if shown.shape[1] > ("subtype" in shown):
        report.add_figure(
            "The signature's genes, with patients ordered by the fitted risk. The model was "
            "fitted to these patients, so the gradient is no evidence.",
            (7.5, min(1.5 + 0.13 * len(genes), 6)),
            lambda figure: SignatureHeatmapDisplay.from_predictions(
                shown, found.training_risk, ax=figure.subplots()
            ),
        )
    report.add("heading", "For the authors to add")
    report.add(
        "text",
        "REMARK also asks for what data files cannot tell: the hypothesis; how patients were "
        "chosen and treated; the specimens and assay; "
        "the endpoint's definition and unit of time; and the reason for the sample size. The "
        "signature needs validating in an independent cohort before use.",
    )
    settings = {"Model": repr(model), "False discovery rate": fdr, "Seed": random_state}
    report.add_settings(
        settings | {f"Column for {role}": name for role, name in cohort.columns.items() if name},
        command,
        notes,
    )

    screen = found.screen.assign(in_signature=found.screen.index.astype(str).isin(genes))
    outcome = {"subtype": X.get("subtype", "all"), "time": y["time"], "event": y["event"] * 1}
    report.files = {
        "genes.csv": screen.iloc[_by_evidence(screen)].reset_index(),
        "signature.json": found.signature,
        "predictions.csv": found.out_of_fold.assign(**outcome).rename_axis("sample").reset_index(),
    } | report.files
    return report


def _by_evidence(screen: pd.DataFrame) -> np.ndarray:
    slopes = ["p" + name.removeprefix("coef") for name in screen if name.startswith("coef_")]
    return np.argsort(screen[slopes or ["p"]].min(axis=1).to_numpy(), kind="stable")


def _predicts(found: Discovery) -> str:
    estimate, within = found.estimate("genes"), " within subtype" * (found.table.n_groups > 1)
    shown, test = estimate[1] > 0.5, ""
    if found.permutation and "clinical" not in found.scores:
        shown, test = found.permutation.p <= 0.05, f" Permutation p = {found.permutation.p:.2g}."
    answer = "Yes." if shown and found.signature.head.genes else "Not shown."
    figure = f"Cross-validated concordance{within} is {interval(*estimate)}; chance is 0.5."
    return f"{answer} {figure}{test}"


def _adds(found: Discovery) -> str:
    if "clinical" not in found.scores:
        return "Not tested: no clinical covariates were given."
    gain, test = found.estimate("combined", less="clinical"), ""
    shown = gain[1] > 0
    if found.permutation:
        shown, test = found.permutation.p <= 0.05, f" Permutation p = {found.permutation.p:.2g}."
    names = ", ".join(name.removeprefix(CLINICAL) for name in found.table.covariates)
    return (
        f"{'Yes.' if shown else 'Not shown.'} Beside {names} (concordance "
        f"{found.estimate('clinical')[0]:.3f}), "
        f"the genes change it by {interval(*gain, style='+.3f')}.{test}"
    )


def _specific(found: Discovery, hits: pd.Series, fdr: float) -> str:
    share = f"{hits.sum():,} of {count(len(hits), 'gene')}"
    screened = f"At a false discovery rate of {fdr:g}, {share} pass the screen"
    if "pattern" not in found.screen or found.screen["p_interaction"].isna().all():
        return f"Not tested: that needs two subtypes with enough events. {screened}."
    patterns = found.screen["pattern"][hits].value_counts().loc[lambda n: n > 0]
    detail = ": " + ", ".join(f"{n:,} {name}" for name, n in patterns.items()) if hits.any() else ""
    shown = {"specific", "opposite"} & set(patterns.index)
    return f"{'Yes, some genes are.' if shown else 'Not shown.'} {screened}{detail}."


def _add_genes(report: Report, found: Discovery, hits: pd.Series, fdr: float) -> None:
    screen, levels = found.screen, found.table.levels if "pattern" in found.screen else []
    report.add("heading", "Genes")
    hazards, missing = screen["p_ph"].dropna(), np.isnan(found.table.values).mean()
    if missing or screen["p"].isna().any():
        report.add(
            "text",
            f"{missing:.1%} of expression values are missing; the model fills them with training "
            "medians. "
            f"{count(screen['p'].isna().sum(), 'gene')} could not be tested, for the reasons in "
            "genes.csv.",
        )
    report.add(
        "text",
        "Each gene was tested in a Cox model on its complete rows, by likelihood ratio, beside "
        "any covariates. "
        f"Proportional hazards are rejected at 0.05 for {(hazards < 0.05).mean():.0%} of these "
        "models; chance alone gives 5%.",
    )
    if len(levels):
        report.add(
            "text",
            "Each subtype has its own baseline hazard and slope. A gene is specific if it is "
            "significant in some subtypes and its slopes differ; "
            "unresolved if they cannot be told apart; shared or opposite if it is significant in "
            "several.",
        )
    best = screen.iloc[_by_evidence(screen)]
    best = best[hits[best.index]].head(_SHOWN) if hits.any() else best.head(5)
    table = {"Gene": best.index.astype(str)}
    for suffix, label in {f"_{level}": f", {level}" for level in levels}.items() or [("", "")]:
        if best["p" + suffix].notna().any():
            coef, margin = best["coef" + suffix].to_numpy(), 1.96 * best["se" + suffix].to_numpy()
            ratios = np.exp(np.clip([coef, coef - margin, coef + margin], -700, 700)).T
            table[f"HR{label}"] = [
                interval(*row, style=".3g") if np.isfinite(c) else "no estimate"
                for row, c in zip(ratios, coef, strict=True)
            ]
            table[f"q{label}"] = best["q" + suffix].to_numpy()
    if len(levels):
        table |= {
            "q, slopes differ": best["q_interaction"].to_numpy(),
            "Pattern": best["pattern"].to_numpy(),
        }
    which = (
        f"The best {len(best)} of those that pass."
        if hits.any()
        else "Nothing was found. These five came nearest, and are not findings."
    )
    report.add_table(
        f"{which} Hazard ratios are per unit, with 95% intervals; selection inflates them. All "
        "genes are in genes.csv.",
        table,
    )

    paired = len(levels) and screen["p_interaction"].notna().any()

    def draw(figure: Any) -> None:
        axes = np.ravel(figure.subplots(1, 1 + bool(paired)))
        VolcanoDisplay.from_results(screen, fdr=fdr, ax=axes[0])
        if paired:
            SlopeDisplay.from_results(screen, ax=axes[1])

    caption = (
        "Each gene's slope across all patients"
        + "; and one subtype's slopes against another's" * bool(paired)
    )
    report.add_figure(f"{caption}.", (8.6 if paired else 4.8, 3.8), draw)


def _add_performance(
    report: Report, found: Discovery, X: pd.DataFrame, y: np.ndarray, n_repeats: int
) -> None:
    report.add("heading", "Out-of-fold performance")
    report.add(
        "text",
        f"The whole analysis, gene selection included, was repeated in {N_FOLDS}-fold "
        f"cross-validation, {count(n_repeats, 'time')}. "
        "Concordance counts only pairs of patients of the same subtype, and intervals allow for "
        "the overlap of training sets.",
    )
    models = [name for name in _MODELS if name in found.scores]
    groups = {-1: "All patients"} | (
        dict(enumerate(found.table.levels)) if found.table.n_groups > 1 else {}
    )
    rows = []
    for code, label in groups.items():
        row = {"": str(label)} | {
            _MODELS[name]: interval(*found.estimate(name, code)) for name in models
        }
        if "clinical" in models:
            row["Gain from genes"] = interval(
                *found.estimate("combined", code, "clinical"), style="+.3f"
            )
        rows.append(row)
    report.add_table("Harrell's concordance, with 95% intervals.", rows)
    add_group_curves(
        report,
        "Risk groups from the genes alone, each patient called by a model that had not seen "
        "them. Bands are 95% intervals. A log-rank test of such groups would be too liberal, so "
        "none is given.",
        X, y, found.out_of_fold["group"],
    )  # fmt: skip
