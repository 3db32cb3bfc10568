"""The parts of a report that describe a cohort."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._base.risk_model import group_names
from .._data import CLINICAL, Outcome, read_subtype, split, split_outcome
from ..io import Cohort
from ..plotting import KaplanMeierDisplay
from ..plotting._base import text
from ..stats._kaplan_meier import kaplan_meier
from ._page import Report


def as_cohort(cohort: Any) -> Cohort:
    """A `Cohort` from one, or from ``(X, y)``."""
    if isinstance(cohort, Cohort):
        return cohort
    X, y = cohort
    return Cohort(
        split(X).to_frame(), y, pd.DataFrame(columns=["kind", "id", "reason"]), pd.DataFrame(), {}
    )


def describe_patients(report: Report, cohorts: Mapping[Any, Cohort]) -> None:
    """Add the flow of patients and the cohort table of each, and ``exclusions.csv``."""
    report.add("heading", "Patients")
    for name, cohort in cohorts.items():
        prefix = f"{name}: " if len(cohorts) > 1 else ""
        report.add_table(
            f"{prefix}Flow of samples. Each exclusion is listed in exclusions.csv.", _flow(cohort)
        )
        report.add_table(
            f"{prefix}The patients analysed. Measurements are medians, with quartiles.",
            _characteristics(cohort),
        )
    tables = {name: cohort.exclusions for name, cohort in cohorts.items()}
    report.files["exclusions.csv"] = pd.concat(tables, names=["cohort"]).reset_index(0)


def _flow(cohort: Cohort) -> list[dict[str, Any]]:
    reasons = cohort.exclusions.groupby(["kind", "reason"], sort=False).size()
    samples = {reason: n for (kind, reason), n in reasons.items() if kind == "sample"}
    steps = {"Samples read": len(cohort.y) + sum(samples.values())}
    steps |= {f"Left out: {reason}": n for reason, n in samples.items()}
    steps["Patients analysed"] = len(cohort.y)
    steps |= {
        f"({kind.capitalize()}s: {reason})": n
        for (kind, reason), n in reasons.items()
        if kind != "sample"
    }
    return [{"Step": step, "Number": int(n)} for step, n in steps.items()]


def _characteristics(cohort: Cohort) -> pd.DataFrame:
    table, outcome = split(cohort.X, check_finite=False), split_outcome(cohort.y)
    columns = {"All patients": np.ones(len(cohort.y), dtype=bool)}
    if table.n_groups > 1:
        columns |= {name: table.codes == code for code, name in enumerate(group_names(table))}
    cells = {}
    for heading, rows in columns.items():
        own = outcome.take(rows)
        column = {"Patients": f"{rows.sum():,}", "Events": f"{own.event.sum():,}"}
        column["Median follow-up (reverse Kaplan-Meier)"] = _median_time(
            Outcome(own.time, ~own.event)
        )
        column["Median time to event"] = _median_time(own)
        for name, values in table.covariates.items():
            label = name.removeprefix(CLINICAL)
            if values.dtype.kind in "iuf" and values.nunique() > 5:
                column[label] = "{:.3g} ({:.3g} to {:.3g})".format(
                    *values[rows].quantile([0.5, 0.25, 0.75])
                )
            else:
                for level in values.drop_duplicates().sort_values():
                    has = values[rows] == level
                    column[f"{label}: {level}"] = f"{has.sum():,} ({has.mean():.0%})"
        cells[heading] = column
    return pd.DataFrame(cells).rename_axis("").reset_index()


def _median_time(outcome: Outcome) -> str:
    reached = kaplan_meier(outcome).query("survival <= 0.5").index
    return f"{reached[0]:.4g}" if len(reached) else "not reached"


def add_group_curves(report: Report, caption: str, X: Any, y: np.ndarray, groups: Any) -> None:
    """Kaplan-Meier curves of the risk `groups`, with a panel for each of the largest subtypes."""
    levels, codes = read_subtype(X)
    shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:6])
    columns = min(len(shown), 2)
    rows = -(-len(shown) // columns)

    def draw(figure: Any) -> None:
        figure.get_layout_engine().set(h_pad=0.12, w_pad=0.1)
        for panel, code in enumerate(shown, 1):
            ax = figure.add_subplot(
                rows, columns, panel, title=text(levels[code]) if len(levels) else ""
            )
            KaplanMeierDisplay.from_predictions(
                y[codes == code], np.asarray(groups)[codes == code], ax=ax
            )

    report.add_figure(caption, (1 + 3.8 * columns, 3.4 * rows), draw)
