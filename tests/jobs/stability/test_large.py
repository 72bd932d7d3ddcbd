"""Bounds in place of the diagonal must err to the safe side, and not by much."""

import numpy as np
import pytest

import graphtrans as gt
from benchmarks.common import generated_graph
from graphtrans.jobs.stability.oracles import ConsistencyOracle, draw_exchanges
from graphtrans_solvers.linear import influence
from graphtrans_solvers.linear.self_influence import diagonal_bounds


@pytest.fixture
def as_if_large(monkeypatch):
    def switch():
        monkeypatch.setattr(influence, "_QUICK_NODES", -1)
        monkeypatch.setattr(influence, "_QUICK_SWEPT_ENTRIES", 0)

    return switch


@pytest.mark.parametrize("alpha", [0.1, 0.9, 0.99])
def test_the_bounds_hold_the_diagonal_of_the_dense_inverse(alpha):
    step = alpha * generated_graph(600, 2_000)[0].normalised_adjacency()
    exact = np.linalg.inv(np.eye(600) - step.toarray()).diagonal()
    low, high = diagonal_bounds(step, alpha, np.arange(600))
    assert (low <= exact).all() and (exact <= high).all()
    assert np.median(high / low) < 1 + 0.01 / (1 - alpha)


def test_changes_are_overstated_and_scores_understated(as_if_large):
    graph, truth = generated_graph(600, 2_000, classes=2)
    signs = (2.0 * truth - 1) * (np.arange(600) < 200)
    exchanges = draw_exchanges(np.arange(600), 200, 0, range(10))
    exact = ConsistencyOracle(graph, 0.9)
    as_if_large()
    cautious = ConsistencyOracle(graph, 0.9)
    lost = (exact.scores(signs) - cautious.scores(signs)) * signs
    assert cautious.cautious and lost.min() > -1e-9 and 0 < lost.mean() < 0.02
    for known in (signs, 2.0 * truth - 1):
        true, bound = exact.diffs(exchanges, known), cautious.diffs(exchanges, known)
        assert (bound >= true - 1e-9).all() and bound.mean() < 1.1 * true.mean()


def test_faint_entries_keep_their_relative_accuracy(as_if_large):
    graph = gt.Graph.from_edges((i, i + 1) for i in range(199))
    exact = ConsistencyOracle(graph, 0.9).influence.rows(np.array([0]))
    as_if_large()
    found = ConsistencyOracle(graph, 0.9).influence.rows(np.array([0]))
    assert 0 < exact[0, -1] < 1e-30 and np.allclose(found, exact, rtol=1e-6, atol=0)


def test_the_result_says_so_after_a_plain_conclusion(as_if_large):
    graph, truth = generated_graph(300, 1_000, classes=2)
    labels = dict(zip(graph.names, truth.tolist(), strict=True))
    exact = gt.stability(graph, labels)
    as_if_large()
    result = gt.stability(graph, labels)
    assert any("bounded, not computed" in warning for warning in result.warnings)
    assert exact.beta1 - 1e-12 <= result.beta1 and exact.beta2 == pytest.approx(result.beta2)
    assert result.hindsight.largest <= exact.hindsight.largest + 1e-12
    assert result.summary().startswith("Conclusion") and "β" not in result.conclusion


@pytest.mark.parametrize(("first_tolerance", "solves"), [(1e-15, 1), (1e-11, 2)])
def test_gradients_get_every_entry_right_and_refine_only_if_they_must(
    first_tolerance, solves, monkeypatch
):
    graph, calls, solve = generated_graph(400, 2000)[0], [], influence.solve_diffusion
    monkeypatch.setattr(influence, "_NEARLY_ROUNDING", first_tolerance)
    monkeypatch.setattr(influence, "solve_diffusion", lambda *a: calls.append(a) or solve(*a))
    normalised, sources = graph.normalised_adjacency(), np.eye(400)[:3]
    large = influence.SparseInfluence(graph.adjacency, normalised, 0.5, graph.components, True)
    exact = np.linalg.solve(np.eye(400) - 0.5 * normalised.toarray(), sources.T).T
    assert np.allclose(large._by_gradients(sources), exact, rtol=1e-6, atol=0)
    assert len(calls) == solves
