"""Random signatures, mSD and VizRank against SciPy, scikit-learn and survival, on one thread."""

import resource
import sys
import time
from itertools import permutations

import numpy as np
from common import seconds, show
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from survival._survival import logrank_test
from threadpoolctl import threadpool_limits

from sksubtype import MSDSelector, VizRankSelector
from sksubtype.datasets import make_subtype_survival
from sksubtype.validation import random_signatures

X, y = make_subtype_survival(147, 113, subtypes=1, random_state=4)
X = X.drop(columns="subtype")
z, times, events = ((X - X.mean()) / X.std()).to_numpy(), y["time"].copy(), y["event"].astype("i4")


def chi2(labels):
    return logrank_test(times, events, labels.astype("i4")).statistic


def random_sets():
    sets = [np.random.default_rng(seed).choice(113, 6, replace=False) for seed in range(500)]

    def peer():
        for genes in sets:
            values = z[:, genes]
            chi2(kmeans2(values, values[:2], minit="matrix", check_finite=False)[1])

    ours = seconds(lambda: random_signatures(X, y, 6, 200_000, 0, progress=False)) / 200_000
    return "Random signature, 6 of 113 genes", ours, seconds(peer) / 500


def msd():
    def split(values):
        total = values.sum(axis=1)
        side, found = total > total.mean(), []
        for middle in [np.mean] + [np.median] * 29:
            centres = [middle(values[~side], axis=0), middle(values[side], axis=0)]
            found.append(side := cdist(values, centres).argmin(axis=1) == 1)
            if len(found) > 1 and (side == found[-2]).all():
                break
        return max(chi2(found[0]), chi2(side))

    def peer():
        chosen = []
        for _ in range(6):
            chosen.append(
                max(set(range(113)) - set(chosen), key=lambda j: split(z[:, [*chosen, j]]))
            )

    return "mSD, 6 steps over 113 genes", seconds(lambda: MSDSelector(k=6).fit(X, y)), seconds(peer)


def vizrank():
    labels, selector = times > np.median(times), VizRankSelector(6, n_subsets=20)
    ours = seconds(lambda: selector.fit(X, labels))

    def peer():
        for genes in selector.projections_["genes"]:
            values = X[list(genes)].to_numpy()
            unit = (values - values.min(axis=0)) / np.ptp(values, axis=0)
            angles = np.linspace(0, 2 * np.pi, len(genes), endpoint=False)
            for rest in permutations(range(1, len(genes))):
                if rest[0] < rest[-1]:
                    points = unit[:, (0, *rest)] @ np.c_[np.cos(angles), np.sin(angles)]
                    search = NearestNeighbors(n_neighbors=73).fit(
                        points / unit.sum(axis=1)[:, None]
                    )
                    distance, neighbours = search.kneighbors()
                    weights = 0.001 ** ((distance / distance[:, -1:]) ** 2)
                    np.average(
                        labels[neighbours] == labels[:, None], axis=1, weights=weights
                    ).mean()

    return "VizRank, 20 subsets of up to 6 genes", ours, seconds(peer)


with threadpool_limits(1):
    cases = (case() for case in (random_sets, msd, vizrank))
    show(
        {"Task, 147 patients": task, "ms": ours * 1e3, "Ratio": peer / ours}
        for task, ours, peer in cases
    )
    if "--large" in sys.argv:
        start = time.perf_counter()
        random_signatures(X, y, 6, 10_000_000, 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"Ten million: {time.perf_counter() - start:.0f} s; the process peaked at {peak:.0f} MB"
        )
