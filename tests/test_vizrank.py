from itertools import permutations

import numpy as np
import pytest
from helpers import genes_of
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss

from sksubtype import VizRankSelector, recipes
from sksubtype.datasets import make_subtype_survival
from sksubtype.metrics import generalized_brier_score
from sksubtype.stats import radviz


def project(values):
    unit = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    return unit @ np.exp(2j * np.pi * np.arange(unit.shape[1]) / unit.shape[1]) / unit.sum(axis=1)


def knn_score(points, labels):
    k, right = len(labels) // len(set(labels)), []
    for i, point in enumerate(points):
        distance, same = np.delete(abs(points - point), i), np.delete(labels == labels[i], i)
        edge = np.sort(distance)[k - 1]
        weights = 0.001 ** ((distance / edge) ** 2) * (distance <= edge)
        right.append(weights @ same / weights.sum())
    return np.mean(right)


@pytest.mark.parametrize("task", ["two", "three", "repeated", "survival"])
def test_projections_match_a_plain_search(task):
    X, y = make_subtype_survival(45, 9, subtypes=2 + (task == "three"), n_markers=3, random_state=0)
    genes, labels, target = genes_of(X), X["subtype"].to_numpy(), X["subtype"]
    if task == "repeated":
        genes = X = genes.iloc[np.arange(45) % 20]
    if task == "survival":
        known, target = y["event"] | (y["time"] > 20), y
        genes, labels = (
            (genes - genes.groupby(labels).transform("mean"))[known],
            y["time"][known] > 20,
        )
    selector = VizRankSelector(5, n_subsets=6, horizon=20).fit(X, target)
    for order, score in selector.projections_.to_numpy():
        scores = {
            rest: knn_score(project(genes[[order[0], *rest]].to_numpy()), labels)
            for rest in permutations(order[1:])
        }
        assert score == pytest.approx(scores[order[1:]]) == pytest.approx(max(scores.values()))
    assert set(selector.genes_) == set(selector.projections_["genes"][0])
    if task == "two":
        groups = genes.groupby(labels)
        assert_allclose(
            selector.results_["signal_to_noise"],
            groups.mean().diff().iloc[1].abs() / groups.std().sum(),
        )
        assert_allclose(selector.project(X), radviz(X[list(selector.projections_["genes"][0])]))


def test_identical_samples_do_not_break_the_search():
    X = (np.random.default_rng(0).random((60, 5)) < 0.1) * 1.0
    assert 0.4 < VizRankSelector().fit(X, np.arange(60) % 2).projections_["score"][0] < 0.7


def test_radviz_scales_on_the_training_data_and_clips():
    values = np.random.default_rng(0).normal(size=(30, 5))
    assert_allclose(radviz(values) @ [1, 1j], project(values))
    assert_allclose(radviz([[99, -99, -99, -99, -99]], values), [[1, 0]], atol=1e-12)


def test_the_diagnostic_recipe_finds_markers():
    X, _ = make_subtype_survival(300, 200, random_state=0)
    subtype = X.pop("subtype")
    X[["g000", "g001"]] += np.outer(subtype == "B", [2, -2])
    pipe = recipes.vizrank("diagnostic").set_params(select__max_genes=5).fit(X[:150], subtype[:150])
    assert {"g000", "g001"} <= set(pipe["select"].genes_)
    proba = pipe.predict_proba(X[150:])
    score = generalized_brier_score(subtype[150:], proba)
    assert score == pytest.approx(brier_score_loss(subtype[150:] == "B", proba[:, 1]))
    assert score < 0.1


def test_a_single_neighbour():
    values, labels = np.random.default_rng(0).normal(size=(5, 3)), np.array(list("aabbc"))
    score = VizRankSelector().fit(values, labels).projections_["score"][0]
    assert score == pytest.approx(knn_score(project(values), labels))
