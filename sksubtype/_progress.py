"""Progress bars."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(items: Iterable[Any] | None, label: str, total: int, show: bool | None) -> Any:
    """With `show` as ``None``, the bar appears only on a terminal and only in a long run."""
    hidden = None if show is None else not show
    return tqdm(items, label, total, leave=False, disable=hidden, delay=0 if show else 2)
