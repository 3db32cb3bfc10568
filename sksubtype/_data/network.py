"""Interaction networks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .messages import as_text, listing


def adjacency(network: Any, genes: pd.Index) -> sparse.csr_array:
    """Undirected links of weight 1 among `genes`, without self-loops.

    `network` is an edge list (pairs, or a frame's first two columns), a square matrix in the order
    of `genes`, or a square frame labelled by gene.
    """
    size, names = len(genes), genes.astype(str)
    if sparse.issparse(network) or (isinstance(network, np.ndarray) and network.shape[1] != 2):
        if network.shape != (size, size):
            raise ValueError(
                f"The network matrix has shape {network.shape}, but there are {size} genes. After "
                "a filter, give an edge list, which is matched by name."
            )
        ends = np.array(network.nonzero())
    else:
        edges = pd.DataFrame(network if hasattr(network, "shape") else list(network))
        if edges.index.equals(edges.columns) and not isinstance(edges.index, pd.RangeIndex):
            edges = pd.DataFrame(edges.index.to_numpy()[np.argwhere(edges.to_numpy())])
        if edges.shape[1] < 2:
            raise ValueError("The network must be an edge list of gene pairs, or a sparse matrix.")
        ends = np.array([names.get_indexer(edges.iloc[:, side].map(as_text)) for side in (0, 1)])
        if size and (ends < 0).all():
            raise ValueError(
                f"The network names none of the genes: it has {listing(edges.iloc[:2, 0])}, and "
                f"they are {listing(names, 2)}. Map probes to symbols first."
            )
    ends = ends[:, (ends >= 0).all(axis=0) & (ends[0] != ends[1])]
    links = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
    return ((links + links.T) > 0).astype(float)
