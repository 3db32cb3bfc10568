"""Column roles, outcomes and resampling within subtype."""

from .cohorts import consolidate, read_cohorts
from .covariates import CovariateCoder
from .features import make_features
from .messages import as_text, listing, name_rows, suggest
from .missing import fill_missing, gene_medians, gene_quantiles
from .network import adjacency
from .outcome import (
    Outcome,
    check_risk,
    check_times,
    is_outcome,
    make_outcome,
    parse_events,
    split_outcome,
)
from .probes import read_probe_map
from .resampling import deal_folds, shuffle_within, subsample_within, take_rows
from .schema import Schema
from .table import (
    CLINICAL,
    SUBTYPE,
    Table,
    encode_labels,
    read_strata,
    read_subtype,
    split,
    split_with_outcome,
)

__all__ = [
    "CLINICAL",
    "SUBTYPE",
    "CovariateCoder",
    "Outcome",
    "Schema",
    "Table",
    "adjacency",
    "as_text",
    "check_risk",
    "check_times",
    "consolidate",
    "deal_folds",
    "encode_labels",
    "fill_missing",
    "gene_medians",
    "gene_quantiles",
    "is_outcome",
    "listing",
    "make_features",
    "make_outcome",
    "name_rows",
    "parse_events",
    "read_cohorts",
    "read_probe_map",
    "read_strata",
    "read_subtype",
    "shuffle_within",
    "split",
    "split_outcome",
    "split_with_outcome",
    "subsample_within",
    "suggest",
    "take_rows",
]
