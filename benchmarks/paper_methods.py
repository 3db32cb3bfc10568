"""The papers' methods against the same work assembled from the fastest peers, on one thread."""

import numpy as np
from common import seconds, show
from scipy.stats import mannwhitneyu
from survival._survival import coxph_fit_raw
from threadpoolctl import threadpool_limits

import sksubtype
from sksubtype import make_features
from sksubtype.datasets import make_subtype_survival


def cohort(n, n_genes):
    X, y = make_subtype_survival(n, n_genes, subtypes=1, random_state=5)
    return X.drop(columns="subtype"), y


def marsa():
    X, y = cohort(129, 96)
    z, time, event = X.to_numpy(), y["time"].copy(), y["event"].astype("i4")

    def fit(score):
        return coxph_fit_raw(time, event, score[:, None], resid=False)

    def peer():
        terms = [x * fit(x).coefficients[0] for x in (z - z.mean(axis=0)).T]
        total, left = sum(terms), set(range(96))
        while len(left) > 1:
            gene = max(left, key=lambda j: fit(total - terms[j]).loglik[1])
            total, left = total - terms[gene], left - {gene}
        left = set(range(96)) - left
        while left:
            gene = max(left, key=lambda j: fit(total + terms[j]).loglik[1])
            total, left = total + terms[gene], left - {gene}

    return "MARSA, 129 by 96", "survival", lambda: sksubtype.MARSASelector(p=1).fit(X, y), peer


def windows():
    X, y = cohort(130, 8594)
    order = np.argsort(y["time"])
    early, late = X.to_numpy()[order[y["event"][order]][:40]], X.to_numpy()[order[::-1][:40]]

    def peer():
        for start in range(40):
            turn = (start + np.arange(20)) % 40
            mannwhitneyu(early[turn], late[:20], method="asymptotic")
            mannwhitneyu(early[:20], late[turn], method="asymptotic")

    return (
        "80 windows, 130 by 8,594",
        "SciPy",
        lambda: sksubtype.SlidingWindowLogit().fit(X, y),
        peer,
    )


def barcodes():
    rng, size = np.random.default_rng(0), (169, 54_675)
    centres = rng.normal(5, 0.8, size[1])
    on = rng.random(size) < rng.random(size[1])
    y = np.where(on, rng.uniform(centres, 15, size), rng.normal(centres, 0.2, size))
    X = make_features(y)

    def em(mu, tau, p, spread, alpha, beta, max_iter):
        """The same updates and stopping rule; converged genes drop out."""
        live = np.arange(size[1])
        for _ in range(max_iter):
            v, m, t = y[:, live], mu[live], tau[live]
            silent = (1 - p[live]) / (t * np.sqrt(2 * np.pi)) * np.exp(-0.5 * ((v - m) / t) ** 2)
            w = np.where(v > m, silent / (silent + p[live] / (15 - m) + 1e-300), 1.0)
            total, precision = w.sum(axis=0), (t / spread) ** 2
            mu[live] = ((w * v).sum(axis=0) + 5 * precision) / (total + precision)
            squares = (w * (v - mu[live]) ** 2).sum(axis=0)
            tau[live] = np.sqrt((squares + 2 * beta) / (total + 2 * alpha + 2))
            p[live] = np.maximum(1 - total / size[0], 0)
            live = live[np.maximum(abs(mu[live] - m), abs(tau[live] - t)) > 1e-3 * t]

    def peer():
        """Both of Barcoder's passes, with the priors given rather than estimated."""
        state = np.quantile(y, 0.1, axis=0), np.full(size[1], 0.2), np.full(size[1], 0.5)
        em(*state, 100, 2, 0.12, 10)
        em(*state, 0.8, 10, 0.38, 50)

    return "Barcoder, 169 by 54,675", "NumPy", lambda: sksubtype.Barcoder().fit(X), peer


rows = []
with threadpool_limits(1):
    for case in (marsa, windows, barcodes):
        task, name, ours, peer = case()
        took = seconds(ours)
        rows.append({"Task": task, "ms": took * 1e3, "Peer": name, "Ratio": seconds(peer) / took})
show(rows)
