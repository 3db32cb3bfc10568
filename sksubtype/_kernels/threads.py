"""Run kernels, which release the GIL, on several threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs

from .lanes import WIDTH, allocate
from .tiles import load_tiles

T = TypeVar("T")
R = TypeVar("R")

_BLOCK_BYTES = 2**20


def thread_map(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> list[R]:
    """``[function(item) for item in items]`` on `n_jobs` threads; ``None`` is one, -1 all cores."""
    items = list(items)
    n_threads = min(count_threads(n_jobs), len(items))
    if n_threads <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))


def count_threads(n_jobs: int | None) -> int:
    # A positive count is taken as given: joblib would ask its back end, which may be a cluster.
    return 1 if n_jobs is None else n_jobs if n_jobs > 0 else effective_n_jobs(n_jobs)


def padded(n_genes: int) -> int:
    """`n_genes` rounded up to whole tiles."""
    return -(-n_genes // WIDTH) * WIDTH


def over_tiles(
    worker: Callable[[Iterator[tuple[np.ndarray, int]]], None],
    values: np.ndarray,
    rows: np.ndarray,
    genes: np.ndarray,
    n_jobs: int | None,
) -> None:
    """Call `worker` once per thread with a stream of ``(tiles, position of their first gene)``.

    Only one cache-sized block of ``values[rows][:, genes]`` per thread exists at a time.
    """
    places = np.argsort(rows)
    rows = rows[places]
    genes = np.resize(genes, padded(len(genes)))
    values = values.view()
    values.flags.writeable = False  # so that one compiled variant serves both kinds of array
    size = min(padded(max(_BLOCK_BYTES // (8 * len(rows)), 64)), max(len(genes), WIDTH))
    starts = range(0, len(genes), size)
    queue = iter(starts)

    def stream() -> Iterator[tuple[np.ndarray, int]]:
        buffer = allocate(size // WIDTH * len(rows))
        for first in queue:
            block = genes[first : first + size]
            tiles = buffer[: len(block) // WIDTH * len(rows)]
            load_tiles(values, rows, places, block, tiles)
            yield tiles, first

    thread_map(worker, [stream() for _ in starts[: count_threads(n_jobs)]], n_jobs)
