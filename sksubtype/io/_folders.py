"""Downloads that come as folders: cBioPortal studies and GDC count files."""

import io
import re
from pathlib import Path

import pandas as pd

from .._data import listing
from ._delimited import read_text_table
from ._source import read_bytes

_COUNT_FILE = re.compile(
    r"\.(htseq[._]counts|rna_seq\.augmented_star_gene_counts|star_gene_counts)"
)


def count_files(path: Path) -> list[Path]:
    """The GDC count files at or below `path`."""
    return [
        file
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if _COUNT_FILE.search(file.name) and file.suffix != ".parcel"
    ]


def read_counts(files: list[Path], folder: Path) -> pd.DataFrame:
    """Genes by samples, named by GDC's sample sheet if it is in `folder` and otherwise by file."""
    samples: dict[str, str] = {}
    for sheet in folder.glob("gdc_sample_sheet*") if folder.is_dir() else ():
        cells = read_text_table(read_bytes(sheet), sheet)[0]
        samples |= dict(
            zip(cells["File Name"].str.split(".").str[0], cells["Sample ID"], strict=True)
        )
    columns = []
    for file in files:
        star, stem = "star" in file.name.split(".", 1)[1], file.name.split(".")[0]
        table = pd.read_csv(
            io.BytesIO(read_bytes(file)),
            sep="\t",
            comment="#",
            header=0 if star else None,
            index_col=0,
        )
        counts = table["unstranded" if star else 1]
        columns.append(counts[~counts.index.str.match("__|N_")].rename(samples.get(stem, stem)))
        if not columns[-1].index.equals(columns[0].index):
            raise ValueError(f"{file} and {files[0]} list different genes. Use one GDC release.")
    return pd.concat(columns, axis=1)


def study_expression(folder: Path) -> Path:
    """A cBioPortal study's expression file, preferring measured values to z-scores."""
    files = sorted(
        file
        for file in folder.iterdir()
        if re.match(r"data_(mrna|rna_seq|expression)", file.name, re.IGNORECASE)
    )
    files = [
        file
        for file in files
        if not re.search("z_?scores|normal_samples", file.name, re.IGNORECASE)
    ] or files
    if len(files) != 1:
        found = listing(file.name for file in files) or "no expression file"
        raise ValueError(f"The folder {folder} holds {found}. Give the path of the one to read.")
    return files[0]


def study_clinical(folder: Path) -> pd.DataFrame:
    """A cBioPortal study's samples, each with its patient's columns."""
    files = sorted(folder.glob("data_clinical_sample*")) + sorted(
        folder.glob("data_clinical_patient*")
    )
    tables = [read_text_table(read_bytes(file), file)[0] for file in files]
    if not 1 <= len(tables) <= 2 or not all("PATIENT_ID" in table for table in tables):
        raise ValueError(
            f"The folder {folder} is not a cBioPortal study, with data_clinical_patient.txt and "
            "data_clinical_sample.txt. Give the path of the clinical file."
        )
    if len(tables) == 1:
        return tables[0]
    return tables[0].merge(tables[1], "left", "PATIENT_ID", suffixes=("", "_PATIENT")).fillna("")
