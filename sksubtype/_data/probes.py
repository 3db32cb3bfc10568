"""Maps from probes to genes."""

from typing import Any

import pandas as pd

from .messages import listing

_UNMAPPED = ("", "---", "NA_NA", "NA")


def read_probe_map(probe_map: Any) -> pd.Series:
    """Genes, indexed by probe names as text, without the probes that are no gene's."""
    if isinstance(probe_map, pd.DataFrame) and probe_map.shape[1] in (1, 2):
        wide = probe_map.shape[1] == 2
        probe_map = (probe_map.set_index(probe_map.columns[0]) if wide else probe_map).iloc[:, 0]
    if not isinstance(probe_map, dict | pd.Series):
        raise ValueError(
            "probe_map must map probes to genes: a dict, a Series, or a DataFrame with those two "
            "columns."
        )
    genes = pd.Series(probe_map).dropna()
    genes = genes.astype(int) if genes.dtype.kind == "f" else genes  # Entrez ids beside blanks
    genes = genes[~genes.astype(str).str.strip().isin(_UNMAPPED)].astype(object)
    genes.index = genes.index.astype(str)
    if not genes.index.is_unique:
        genes = genes[~pd.MultiIndex.from_arrays([genes.index, genes]).duplicated()]
    if not genes.index.is_unique:
        raise ValueError(
            f"probe_map gives several genes for {listing(genes.index[genes.index.duplicated()])}. "
            "Keep one row for each probe."
        )
    return genes
