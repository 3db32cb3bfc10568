"""GEO's series matrices, DataSets and platform files."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from ._source import PathLike, decode


def is_geo(data: bytes) -> bool:
    return re.match(rb'(\xef\xbb\xbf)?\s*"?(!Series_|!Sample_|\^[A-Za-z]+)', data) is not None


def table_part(data: bytes, path: PathLike) -> bytes:
    """The table between GEO's begin and end marks."""
    begin = re.search(rb"![a-z_]+_table_begin[^\r\n]*", data)
    if begin is None:
        raise ValueError(f"{path} is a GEO file with no data table. Download the series matrix.")
    end = data.find(begin[0].split(b"_begin")[0] + b"_end", begin.end())
    if end < 0:
        raise ValueError(f"{path} ends inside its table, so it is cut short. Download it again.")
    table = data[begin.end() : end].strip(b"\r\n")
    if b"\n" not in table and b"\r" not in table:
        raise ValueError(
            f"{path} has no expression rows. For sequencing studies GEO keeps the values in the "
            "series' supplementary files; read one of those, and this file as the clinical table."
        )
    return table


def sample_table(data: bytes, path: PathLike) -> pd.DataFrame:
    """A row of text for each sample, from a series matrix's header or a DataSet's subsets."""
    lines = decode(data.split(b"_table_begin", 1)[0], path).splitlines()
    columns: dict[str, list[str]] = {}
    for key, *cells in csv.reader(
        (line for line in lines if line.lstrip('"').startswith("!Sample_")), delimiter="\t"
    ):
        name = key.removeprefix("!Sample_")
        columns[name if name not in columns else f"{name}.{len(columns)}"] = cells
    if columns:
        return pd.DataFrame(columns)
    subsets: dict[str, dict[str, str]] = defaultdict(dict)
    for block in "\n".join(lines).split("^SUBSET")[1:]:
        fields = dict(re.findall(r"^!subset_(\w+) = (.*)$", block, re.MULTILINE))
        subsets[fields["type"]] |= dict.fromkeys(
            fields["sample_id"].split(","), fields["description"]
        )
    if not subsets:
        raise ValueError(f"{path} describes no samples. Use the series matrix or the GDS file.")
    return pd.DataFrame(subsets).fillna("").rename_axis("geo_accession").reset_index()


def expand_characteristics(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace ``characteristics_*`` columns by one column per key.

    Samples list their characteristics in different orders, so each cell is read on its own.
    """
    raw = frame.columns.str.match(r"characteristics_ch\d")
    if not raw.any():
        return frame
    keyed = pd.DataFrame([_pairs(row) for row in frame.loc[:, raw].to_numpy()], frame.index).fillna(
        ""
    )
    if keyed.empty:
        return frame
    # A characteristic such as "status" means more here than GEO's own field of that name.
    rest = frame.loc[:, ~raw].rename(columns=lambda name: f"geo_{name}" if name in keyed else name)
    return pd.concat([rest, keyed], axis=1)


def _pairs(cells: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for cell in cells:
        parts = cell.strip("; ").split(";")
        packed = len(parts) > 1 and all(":" in part for part in parts)
        for part in parts if packed else [cell] * (":" in cell):
            key, value = part.split(":")[-2:] if packed else part.split(":", 1)
            pairs[key.strip()] = value.strip()
    return pairs
