import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge, RidgeCV

from graphtrans.methods.learned import columns, estimators
from graphtrans.methods.learned.columns import two_steps
from graphtrans.methods.learned.estimators import Forest, weigh
from tests.graphs import communities

GRAPH, _ = communities(n=150, weighted=True)


@pytest.mark.parametrize("width", [5, 90])
def test_ridge_matches_refitting_and_picks_the_leave_one_out_penalty(width):
    rng = np.random.default_rng(width)
    codes, fold = rng.integers(3, size=60), np.arange(60) % 4
    rows, targets = rng.normal(size=(60, width)) + codes[:, None], np.eye(3)[codes]
    found = estimators.fit_ridge(rows, targets, fold)
    penalties = rows.var(axis=0).sum() * np.array(estimators._PENALTIES)
    peer = RidgeCV(penalties).fit(rows, targets)
    assert found.penalty == pytest.approx(peer.alpha_)
    assert np.allclose(rows @ found.slopes + found.intercept, peer.predict(rows))
    for out in (fold == number for number in range(4)):
        without = Ridge(found.penalty).fit(rows[~out], targets[~out])
        assert np.allclose(found.blind[out], without.predict(rows[out]))
    point = rng.normal(size=width)
    weights = estimators.row_weights(rows, found.penalty, point)
    assert np.allclose(weights @ targets, point @ found.slopes, atol=1e-5)


@pytest.mark.parametrize("density", [0.03, 0.3])
def test_wide_ridge_matches_refitting(density):
    rng = np.random.default_rng(0)
    rows = sparse.random_array((80, 300), density=density, rng=rng, dtype=np.float32).tocsr()
    targets, used = np.eye(2)[rng.integers(2, size=80)], rng.random((80, 3)) < 0.7
    slopes, intercepts = estimators.fit_wide(rows, targets, used, 5.0)
    for fit, kept in enumerate(used.T):
        peer = Ridge(5.0).fit(rows.toarray()[kept], targets[kept]).predict(rows.toarray())
        assert np.allclose(rows @ slopes[:, fit] + intercepts[fit], peer, atol=0.02)


def test_two_steps_leave_out_exactly_the_walks_that_return():
    rng = np.random.default_rng(0)
    marks, via = rng.random((150, 2)), rng.normal(size=(150, 3))
    step = GRAPH.adjacency.toarray() / np.maximum(GRAPH.degrees, 1e-9)[:, None]
    walks = [step @ np.diag(column) @ step * (1 - np.eye(150)) @ marks for column in via.T]
    mean = columns.neighbour_mean(GRAPH)
    assert np.allclose(two_steps(mean, mean, marks, via), np.hstack(walks))


def test_roles_match_networkx():
    peer = GRAPH.to_networkx()
    figures = nx.pagerank(peer, tol=1e-10), nx.core_number(peer), nx.clustering(peer)
    rank, core, clustering = (np.array([each[n] for n in GRAPH.names]) for each in figures)
    expected = columns.standardised(np.column_stack([np.log(rank), np.log1p(core), clustering]))
    assert np.allclose(columns.roles(GRAPH)[:, 3:], expected, atol=1e-3)


def test_the_spectrum_finds_the_leading_singular_vectors():
    graph, _ = communities(n=600, degree=20)
    scale = (graph.degrees + graph.mean_degree) ** -0.5
    left, values, _ = np.linalg.svd(scale[:, None] * graph.adjacency.toarray() * scale)
    overlap = np.abs(left[:, :3].T @ columns.spectrum(graph)[:, :3])
    assert np.allclose(overlap, np.diag(values[:3]), atol=2e-3)


@pytest.mark.parametrize("regressed", [0, 10**6])
def test_trees_do_not_see_a_rows_own_class_and_their_credits_add_up(regressed, monkeypatch):
    monkeypatch.setattr("graphtrans.methods.learned.estimators._REGRESSED_CELLS", regressed)
    rng = np.random.default_rng(0)
    rows, known = rng.normal(size=(500, 4)), np.arange(400)
    _, shares = Forest.grow(rows, known, noise := rng.integers(2, size=400))
    assert np.mean(shares[known].argmax(axis=1) == noise) < 0.58
    either = (rows[:, 0] * rows[:, 1] > 0).astype(int)
    forest, shares = Forest.grow(rows, known, either[known])
    assert np.mean(shares[400:].argmax(axis=1) == either[400:]) > 0.85
    root = np.mean([tree.value[0].ravel() for tree in forest.trees], axis=0)
    assert np.allclose(root + forest.credits(rows[450]).sum(axis=0), shares[450])
    assert forest.importances()[:2].sum() > 0.7


def test_weighing_recovers_the_true_weights_and_ignores_noise():
    rng = np.random.default_rng(0)
    terms, fold = rng.normal(size=(4, 5000, 3)), np.arange(5000) % 5
    codes = (terms[0] + 2 * terms[2] + [1, 0, -1] + rng.gumbel(size=(5000, 3))).argmax(axis=1)
    found = weigh(terms, codes, fold)
    assert np.allclose(found.weights, [1, 0, 2, 0], atol=0.12)
    assert np.allclose(found.biases, [1, 0, -1], atol=0.12)
    first_only = (1.5 * terms[0] + rng.gumbel(size=(5000, 3))).argmax(axis=1)
    found = weigh(terms[:, :150], first_only[:150], fold[:150])
    assert not found.weights[1:].any() and not found.biases.any()
