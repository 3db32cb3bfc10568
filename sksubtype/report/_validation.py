"""The report of a signature in other cohorts."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..plotting import CalibrationDisplay, ForestDisplay
from ..plotting._performance import row_labels
from ..signature import Signature
from ..validation import Validation, validate
from ._equation import add_equation
from ._page import Report, interval
from ._patients import add_group_curves, as_cohort, describe_patients

_WHOLE = "subtype == 'all' and stratum == 'all'"
_KEYS = ["cohort", "subtype", "stratum"]
_TABLES = ("concordance", "hazard_ratios", "tests", "calibration", "pooled", "random")


def validation_report(
    signature: Signature,
    cohorts: Mapping[str, Any],
    *,
    command: str = "",
    notes: Iterable[str] = (),
    **options: Any,
) -> Report:
    """Validate a signature, and report it.

    Parameters
    ----------
    signature : Signature
        The frozen signature.
    cohorts : dict
        From a name to a :class:`~sksubtype.io.Cohort` or ``(X, y)``.
    command, notes
        As in :func:`discovery_report`.
    **options
        For :func:`~sksubtype.validation.validate`.

    Returns
    -------
    Report
        With a CSV file for each of the validation's tables.

    Examples
    --------
    >>> from sksubtype import Signature
    >>> from sksubtype.datasets import make_subtype_survival
    >>> from sksubtype.report import validation_report
    >>> cohorts = {"north": make_subtype_survival(random_state=0)}
    >>> report = validation_report(Signature.from_genes(["g000"]), cohorts)
    >>> report.verdict["Does the signature predict?"]
    'north: yes, concordance is 0.6...'
    """
    read = {name: as_cohort(cohort) for name, cohort in cohorts.items()}
    found = validate(
        signature, {name: (cohort.X, cohort.y) for name, cohort in read.items()}, **options
    )
    report = Report("Signature validation", _verdict(found))
    if not signature.head.trained and (signature.weights == 1).all(axis=None):
        report.verdict["Does the signature predict?"] += (
            " The list gave no directions, so high expression of every gene was taken as high risk."
        )
    describe_patients(report, read)

    report.add("heading", "Performance")
    rescaled = options.get("rescale", "cohort") == "cohort"
    scale = "rescaled within each cohort" if rescaled else "taken to be on the training scale"
    report.add(
        "text",
        f"The signature was frozen, and genes were {scale}. Concordance counts pairs within "
        "subtype. "
        "The clinical and combined models were fitted in each cohort, with the gene score as one "
        "term.",
    )
    about = found.cohorts.assign(coverage=found.cohorts["coverage"].map("{:.0%}".format))
    report.add_table(
        "The share of the signature's weight that each cohort has genes for, and its overlap "
        "with the training samples.",
        about.reset_index().rename(columns=str.capitalize),
    )
    concordance = found.concordance.assign(
        cell=[
            interval(*row)
            for row in found.concordance[["concordance", "lower", "upper"]].to_numpy()
        ]
    )
    wide = concordance.pivot_table("cell", _KEYS, "model", aggfunc="first", sort=False)
    wide = found.tests[_KEYS].join(wide, _KEYS)
    report.add_table("Harrell's concordance, with 95% intervals.", _tidy(wide))
    names = {
        "high_risk": "share high risk",
        "p_added": "p, gene score",
        "p_subtype": "p, subtypes differ",
        "p_ph": "p, proportional hazards",
        "calibration_slope": "calibration slope",
    }
    report.add_table(
        "Likelihood-ratio tests of the gene score, beside any covariates.",
        _tidy(found.tests.drop(columns="chi2_added").rename(columns=names)),
    )
    if len(found.random):
        report.add_table(
            "The gene list among random lists of its size; weights play no part here.",
            _tidy(
                found.random.filter(["cohort", "percentile", "significant"]).rename(
                    columns={"significant": "share of random lists with p < 0.05"}
                )
            ),
        )

    ratios = pd.concat([found.hazard_ratios, found.pooled.assign(cohort="pooled")]).query(
        "term == 'per_sd'"
    )
    report.add_figure(
        "Hazard ratios per standard deviation of the gene score. Those by risk group are in "
        "hazard_ratios.csv.",
        (7.5, 0.9 + 0.25 * len(ratios)),
        lambda figure: ForestDisplay.from_results(ratios, ax=figure.subplots()),
    )
    for name, cohort in read.items():
        caption = f"{name}: risk groups from the genes alone, with 95% bands."
        add_group_curves(report, caption, cohort.X, cohort.y, found.predictions.loc[name, "group"])
    if len(found.calibration):
        report.add_figure(
            "Calibration in thirds of risk. It means something only if time is in the training "
            "cohort's unit.",
            (4.5, 4),
            lambda figure: CalibrationDisplay.from_results(found, ax=figure.subplots()),
        )
    report.add("heading", "The model")
    add_equation(report, signature)
    report.add_settings(
        {name: value for name, value in options.items() if isinstance(value, str | int | float)},
        command,
        notes,
    )
    report.files |= {f"{name}.csv": getattr(found, name) for name in _TABLES}
    report.files["predictions.csv"] = found.predictions.reset_index()
    return report


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    rest = table.drop(columns=_KEYS, errors="ignore")
    rest.insert(0, "patients", row_labels(table))
    return rest.rename(columns=lambda name: name if name.startswith("p,") else name.capitalize())


def _verdict(found: Validation) -> dict[str, str]:
    concordance = found.concordance.query(_WHOLE).set_index(["cohort", "model"])[
        ["concordance", "lower", "upper"]
    ]
    predicts: list[str] = []
    adds: list[str] = []
    specific: list[str] = []
    for name, tests in found.tests.query(_WHOLE).set_index("cohort").iterrows():
        genes = concordance.loc[name, "genes"]
        answer = (
            "yes"
            if genes["lower"] > 0.5
            else "no, it ranks patients the wrong way"
            if genes["upper"] < 0.5
            else "not shown"
        )
        if found.cohorts.loc[name, "overlap"]:
            for answers in (predicts, adds, specific):
                answers.append(f"{name}: no verdict, as it shares patients with the training data.")
            continue
        predicts.append(f"{name}: {answer}, concordance is {interval(*genes)}.")
        if (name, "difference") in concordance.index:
            ratio = found.hazard_ratios.query(
                f"{_WHOLE} and term == 'per_sd' and adjusted"
            ).set_index("cohort")["hr"][name]
            answer = "yes" if tests["p_added"] < 0.05 and ratio > 1 else "not shown"
            gain = interval(*concordance.loc[name, "difference"], style="+.3f")
            adds.append(
                f"{name}: {answer} (p = {tests['p_added']:.2g}); concordance changes by {gain}."
            )
        if pd.notna(p := tests["p_subtype"]):
            specific.append(
                f"{name}: {'yes, its effect differs' if p < 0.05 else 'not shown'} (p = {p:.2g})."
            )
    return {
        "Does the signature predict?": " ".join(predicts),
        "Does it add to the clinical variables?": " ".join(adds)
        or "Not tested: no clinical covariates were given.",
        "Is it specific to a subtype?": " ".join(specific)
        or "Not tested: that needs two subtypes.",
    }
