"""From a path to the bytes of a delimited table."""

import gzip
import io
import os
import zipfile
import zlib
from pathlib import Path

import pandas as pd

MAX_BYTES = 2**32
PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    """The file's content, unzipped."""
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}. Check the name and the folder.")
    too_large = ValueError(
        f"{path} holds over {MAX_BYTES >> 30} GB. Load it yourself and pass the DataFrame."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(io.BytesIO(data)) as stream:
                data = stream.read(min(1100 * len(data), MAX_BYTES + 1))  # deflate's best ratio
        except (EOFError, OSError, zlib.error):
            raise ValueError(f"{path} is a cut-short or damaged gzip. Download it again.") from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def decode(data: bytes, path: PathLike) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1")


def read_parquet(data: bytes) -> pd.DataFrame:
    """With a stored index as the first column, as in a text file."""
    frame = pd.read_parquet(io.BytesIO(data))
    return frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()


def as_delimited(data: bytes, path: PathLike, sheet: str | None) -> bytes:
    """An Excel sheet as tab-separated text; other data as it is."""
    if not data.startswith(b"PK\x03\x04"):
        return data
    try:
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, OSError):
        raise ValueError(f"{path} is a zip archive, not an .xlsx workbook. Unpack it.") from None
    filled = {name: cells for name, cells in sheets.items() if cells.size}
    if sheet is None and len(filled) == 1:
        (sheet,) = filled
    if sheet not in filled:
        raise ValueError(
            f"{path} has the sheets {list(filled)}. Save the right one as its own file, or "
            "name it in read_expression or read_clinical with sheet=."
        )
    return filled[sheet].to_csv(sep="\t", header=False, index=False).encode()
