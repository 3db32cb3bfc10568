"""Sample ids, and TCGA barcodes in particular."""

import re
from collections.abc import Iterable

import pandas as pd

_BARCODE = re.compile(r"(TCGA-\w\w-\w{4})(?:-(\d\d)[A-Z]?(?:-.*)?)?")
#: TCGA's sample types for a primary solid tumour, and for primary blood and marrow cancers.
PRIMARY = ("01", "03", "09")
_ID_NAMES = (
    *("sample", "sampleid", "samplename", "geoaccession", "submitterid", "casesubmitterid"),
    *("casessubmitterid", "barcode", "bcrpatientbarcode", "id", "patientid", "patient"),
)


def plain_name(name: object) -> str:
    """Lower-case letters and digits alone."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def is_sample_heading(name: object) -> bool:
    return plain_name(name) in _ID_NAMES


def id_candidates(texts: pd.DataFrame) -> list[str]:
    """The columns that may be sample ids, from the likeliest. Row numbers are the last resort."""
    by_name = {plain_name(name): name for name in texts.columns[::-1]}
    usual = [by_name[name] for name in _ID_NAMES if name in by_name]
    worded = [name for name in texts if re.search("[A-Za-z]", "".join(texts[name].dropna()))]
    unnamed = [name for name in texts.columns[:1] if name in ("", "index") and name not in worded]
    first = [name for name in texts.columns[:1] if name not in unnamed]
    hinted = [
        name for name in texts if re.search("sample|patient|subject|case|id$", plain_name(name))
    ]
    distinct = [name for name in worded + hinted if texts[name].dropna().is_unique]
    candidates = list(dict.fromkeys(usual + first + distinct + unnamed))
    if not candidates:
        raise ValueError("The clinical table has no column of sample ids. Add one named 'sample'.")
    return candidates


def match_key(sample: str) -> str:
    """One spelling for an id and for what R's ``make.names`` or a change of case makes of it."""
    return re.sub(r"^X(?=\d)", "", re.sub(r"[-._ ]", "-", sample.strip().upper()))


def describe(samples: Iterable[str]) -> pd.DataFrame:
    """Each id's ``key`` (the patient, for a barcode), ``kind`` (a barcode's type) and ``full``."""
    rows = []
    for full in map(match_key, samples):
        barcode = _BARCODE.fullmatch(full)
        rows.append((barcode[1], barcode[2] or "", full) if barcode else (full, "", full))
    return pd.DataFrame(rows, columns=["key", "kind", "full"], dtype=object)
