"""Files about genes: probe maps, gene sets, gene lists and networks."""

import re

import pandas as pd

from .._data import read_probe_map as tidy_probe_map
from .._data import suggest
from . import _geo
from ._delimited import read_text_table
from ._genes import is_gene_heading
from ._ids import plain_name
from ._numbers import is_number
from ._source import PathLike, as_delimited, decode, read_bytes


def _cells(path: PathLike) -> pd.DataFrame:
    data = read_bytes(path)
    data = _geo.table_part(data, path) if _geo.is_geo(data) else as_delimited(data, path, None)
    cells = read_text_table(data, path)[0]
    numbered = not cells.columns[0] and cells.shape[1] > 2 and cells.iloc[:, 0].str.isdigit().all()
    return cells.iloc[:, int(numbered) :]


def read_probe_map(path: PathLike, column: str | None = None) -> pd.Series:
    """Read a platform's annotation as a map from probe to gene.

    Parameters
    ----------
    path : path
        A GEO ``GPL*.annot`` or GDS file, or a table whose first column is the probe.
    column : str, optional
        The column of genes; by default, the gene symbol or the only other column.

    Returns
    -------
    Series
        Genes by probe, without the probes that are no gene's.

    Examples
    --------
    >>> from sksubtype.io import read_probe_map
    >>> path = getfixture("tmp_path") / "probes.csv"
    >>> _ = path.write_text("probe,symbol\\n1053_at,RFC2\\n117_at,---\\n")
    >>> read_probe_map(path).to_dict()
    {'1053_at': 'RFC2'}
    """
    cells = _cells(path)
    if cells.shape[1] == 2 and re.search(r"\d", cells.columns[0]):  # a probe, so there is no header
        cells = pd.DataFrame([list(cells.columns), *cells.to_numpy()], columns=["probe", "symbol"])
    others = cells.columns[1:]
    symbols = [
        name for name in others if re.fullmatch("(gene|hugo)?symbol|identifier", plain_name(name))
    ]
    column = column or (*symbols, *others[: int(len(others) == 1)], "symbol")[0]
    if column not in others:
        raise ValueError(f"{path} has no column {column!r} of genes. {suggest(column, others)}")
    return tidy_probe_map(cells[[cells.columns[0], column]]).rename("gene").rename_axis("probe")


def read_gmt(path: PathLike) -> dict[str, list[str]]:
    """Read gene sets in the GMT format.

    Parameters
    ----------
    path : path
        A line for each set: its name, a description and its genes, separated by tabs.

    Returns
    -------
    dict
        From each set's name to its genes.

    Examples
    --------
    >>> from sksubtype.io import read_gmt
    >>> path = getfixture("tmp_path") / "sets.gmt"
    >>> _ = path.write_text("B cell\\tmarkers\\tCD27\\tCD79A\\n")
    >>> read_gmt(path)
    {'B cell': ['CD27', 'CD79A']}
    """
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(decode(read_bytes(path), path).splitlines(), 1):
        name, *rest = (cell.strip() for cell in line.split("\t"))
        if name and not rest:
            raise ValueError(f"Line {number} of {path} has no tabs, so it is not in GMT format.")
        if name:
            sets[name] = list(dict.fromkeys([*sets.get(name, []), *filter(None, rest[1:])]))
    return sets


def read_edges(path: PathLike) -> pd.DataFrame:
    """Read a network as an edge list.

    Parameters
    ----------
    path : path
        A table whose first two columns name the genes, such as STRING exports. Its first row is a
        header if both names are like ``gene1``, ``node2``, ``source`` or ``to``.

    Returns
    -------
    DataFrame
        ``gene1`` and ``gene2``, a row for each line.

    Examples
    --------
    >>> from sksubtype.io import read_edges
    >>> path = getfixture("tmp_path") / "edges.tsv"
    >>> _ = path.write_text("#node1\\tnode2\\nTP53\\tMDM2\\n")
    >>> read_edges(path).to_numpy().tolist()
    [['TP53', 'MDM2']]
    """
    cells = _cells(path).iloc[:, :2]
    heading = (
        ".*(gene|node|protein|symbol|interactor|name|source|target|item).*|from|to|[uvab]|v[12]"
    )
    is_header = all(re.fullmatch(heading, plain_name(name)) for name in cells.columns)
    rows = [list(cells.columns)] * (not is_header) + cells.to_numpy().tolist()
    return pd.DataFrame(rows, columns=["gene1", "gene2"])


def read_gene_list(path: PathLike) -> pd.Series:
    """Read a published signature.

    Parameters
    ----------
    path : path
        A gene on each line, optionally followed by its weight. There may be a header.

    Returns
    -------
    Series
        Weights by gene, for :meth:`~sksubtype.Signature.from_genes`; 1 where none is given.

    Examples
    --------
    >>> from sksubtype.io import read_gene_list
    >>> path = getfixture("tmp_path") / "genes.txt"
    >>> _ = path.write_text("gene,weight\\nHIF1A,0.5\\nCCR7,-1\\n")
    >>> read_gene_list(path).to_dict()
    {'HIF1A': 0.5, 'CCR7': -1.0}
    """
    text = decode(as_delimited(read_bytes(path), path, None), path)
    rows = [
        re.split(r"[\t;,]\s*|\s+(?=\S+$)", line.strip(" \t,;").replace('"', ""), maxsplit=1)
        for line in text.splitlines()
    ]
    rows = [row for row in rows if row[0] and not row[0].startswith("#")]
    if rows and (
        is_gene_heading(" ".join(rows[0])) or is_gene_heading(rows[0][0]) or rows[0] == ["x"]
    ):
        heading = plain_name("".join(rows.pop(0)[1:]))
        if heading in ("hr", "hazardratio", "p", "pvalue") or (
            is_gene_heading(heading) and len(rows[0]) > 1
        ):
            raise ValueError(
                f"The second column of {path} is not weights. Give coefficients, such as log "
                "hazard ratios."
            )
    for row in rows:
        if len(row) != len(rows[0]) or not all(map(is_number, row[1:])):
            raise ValueError(
                f"In {path}, {' '.join(row)!r} is not a gene, or a gene and its weight like the "
                "others."
            )
    weights = [
        float(row[1].replace(",", ".").replace("\u2212", "-")) if row[1:] else 1.0 for row in rows
    ]
    if all(weight > 20 and weight.is_integer() for weight in weights or [0.0]):
        raise ValueError(
            f"The second column of {path} looks like gene ids, not weights. Remove it."
        )
    return pd.Series(weights, [row[0] for row in rows], dtype=float)
