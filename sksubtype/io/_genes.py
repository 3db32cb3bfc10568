"""Gene names: recognising them, repeats, and Excel's damage."""

import re

import numpy as np
import pandas as pd

from .._data import CLINICAL, SUBTYPE
from ._ids import plain_name

_HEADINGS = {
    *("gene", "genes", "geneid", "genename", "genesymbol", "symbol", "hugosymbol", "entrezgeneid"),
    *("entrez", "entrezid", "ensembl", "ensemblid", "probe", "probeid", "probeset", "probesetid"),
    *("idref", "identifier", "description", "genetype", "feature", "mirna", "mirnaid"),
}
_GENE = re.compile(
    r".*_at$|ENS[A-Z]*[GT]\d|ILMN_|A_\d\d_P|hsa[-.]|MIMAT|Hs\.\d|N[MR]_\d|gene[-._ ]?\d",
    re.IGNORECASE,
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d\d?[-/. ]{_MONTH}([-/ ]\d+)?|{_MONTH}[-/ ]\d\d?|\d{{1,4}}[-/]\d\d?[-/]\d{{1,4}}( .*)?",
    re.IGNORECASE,
)


def is_gene_heading(name: str) -> bool:
    return plain_name(name) in _HEADINGS


def looks_like_genes(name: str) -> bool:
    return _GENE.match(name) is not None


def tidy_genes(
    values: np.ndarray, genes: list[str]
) -> tuple[np.ndarray, pd.Index, list[tuple[str, str, str]]]:
    """One column for each name, and notes of (kind, name, reason) on all that was changed."""
    names, notes, seen = list(genes), [], dict.fromkeys(genes, 0)
    among_symbols = sum(map(str.isdigit, genes)) < len(genes) / 100
    for position, name in enumerate(genes):
        serial = among_symbols and name.isdigit() and 36_000 < int(name) < 48_000
        if serial or _DATE.fullmatch(name):
            # MARC1 and MARCH1 both become 1-Mar, so equal dates are not repeats.
            seen[name] += 1
            names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
            notes.append(
                (
                    "gene",
                    names[position],
                    "kept, but it looks like a symbol that Excel turned into a date",
                )
            )
    index = pd.Index(names)
    reasons = np.full(len(names), "", dtype=object)
    repeated = np.flatnonzero(index.duplicated(keep=False))
    if len(repeated):
        means = pd.DataFrame(values[:, repeated]).mean().to_numpy()
        by_mean = repeated[np.argsort(-means, kind="stable")]
        reasons[by_mean[index[by_mean].duplicated()]] = (
            "repeated; the copy with the highest mean is kept"
        )
    reasons[index.isin(["", "NA", "---", "?"])] = "left out, as it has no name"
    reasons[(index == SUBTYPE) | index.str.startswith(CLINICAL)] = "left out, as it is not a gene"
    kept = reasons == ""
    notes += [("gene", names[j], reasons[j]) for j in np.flatnonzero(~kept)]
    return (values, index, notes) if kept.all() else (values[:, kept], index[kept], notes)
