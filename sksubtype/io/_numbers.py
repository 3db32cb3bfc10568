"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._data.missing import means_missing

_NUMBER = re.compile(r"[-+−]?(\d[\d.,\u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?|[-+]?[iI]nf(inity)?")  # noqa: RUF001
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+"


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str], separator: str, given: str | None, source: object) -> str:
    """The decimal mark of a whole table, from the cells that can be read only one way."""
    if given is not None:
        return given
    votes, unsure = set(), {}
    for cell in filter(is_number, cells):
        marks = [mark for mark in cell if mark in ".,"]
        if len(set(marks)) == 2 or (
            len(marks) == 1 and not re.fullmatch(_GROUPED.format(marks[0]), cell)
        ):
            votes.add(marks[-1])
        elif len(marks) == 1:
            unsure[marks[0]] = cell
    if len(votes) == 1:
        return votes.pop()
    if "," in unsure and not votes and separator != ";":
        raise ValueError(
            f"{source} holds {unsure[',']!r}, which may be a decimal or a thousand. "
            "Give the decimal mark: decimal=',' or decimal='.'."
        )
    return "," if "," in unsure and not votes else "."


def to_numbers(cells: pd.Series, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """The numbers in `cells`, NaN elsewhere; and which cells are neither numbers nor missing."""
    codes, distinct = pd.factorize(cells.fillna(""))
    text, grouping = pd.Series(distinct, dtype=object), "," if decimal == "." else "."
    text = text.str.replace("[\u00a0\u202f]", "", regex=True).str.replace("\u2212", "-")
    grouped = text.str.fullmatch(_GROUPED.format(grouping) + rf"(\{decimal}\d*)?")
    stray = text.str.contains(grouping, regex=False) & ~grouped
    text = text.str.replace(grouping, "", regex=False).str.replace(decimal, ".", regex=False)
    numbers = pd.to_numeric(text.mask(stray), errors="coerce").to_numpy(dtype=float)
    bad = np.isnan(numbers)
    bad[bad] = [not means_missing(cell) for cell in distinct[bad]]
    return numbers[codes], bad[codes]
