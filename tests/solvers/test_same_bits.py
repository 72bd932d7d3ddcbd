"""Certificates need a column's scores to be a function of that column alone."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from graphtrans.methods.diffusion import diffuse, potentials, solve_laplacian
from graphtrans_solvers import threads as sharing
from graphtrans_solvers.linear import diffusion as linear
from graphtrans_solvers.linear import operators
from tests.solvers.cases import grid, random_graph


def mixed_columns(n):
    """Columns that need different numbers of steps and rounds."""
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(n, 21)) * (rng.random((n, 21)) < np.geomspace(1, 5 / n, 21))
    columns[:, 1] = 0
    columns[:, 2] = 1e200
    return columns


def assert_columns_stand_alone(solve, sources):
    together = solve(sources)
    for chosen in ([0], [20], [5, 2], [7, 1, 0, 20], list(range(20, 8, -1))):
        assert solve(sources[:, chosen]).tobytes() == together[:, chosen].tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("orders", [0, 6])
@pytest.mark.parametrize(("alpha", "tol"), [(0.9, 1e-6), (0.99, 1e-12), (0.999999, 1e-7)])
def test_diffusion_whatever_the_other_columns(orders, alpha, tol):
    n = 2500 if alpha < 0.999 else 600  # these take thousands of steps
    graph = random_graph(n, 18 * n // 5, orders=orders)
    assert_columns_stand_alone(lambda Y: diffuse(graph, Y, alpha, tol), mixed_columns(n))


@pytest.mark.slow
@pytest.mark.parametrize("fixed", [None, np.arange(700) == 0])
def test_laplacian_when_only_some_columns_need_the_factor(fixed):
    graph = grid(350, 2)
    sources = graph.laplacian() @ mixed_columns(700)
    sources[:, 5] = np.cos(np.pi * 300 * (np.arange(700) + 0.5) / 700)
    assert_columns_stand_alone(lambda B: solve_laplacian(graph, B, fixed=fixed), sources)


@pytest.mark.parametrize("fixed", [None, np.arange(1200) % 500 == 0])
@pytest.mark.parametrize("orders", [0, 24])
def test_potentials_whatever_the_other_columns_and_earlier_solves(fixed, orders):
    graph, sources = grid(200, 6, orders=orders), mixed_columns(1200)
    sources[:, 2] = sources[:, 3] * 1e100
    sources -= sources.mean(axis=0)
    assert_columns_stand_alone(lambda B: potentials(graph, B, fixed), sources)
    fresh = potentials(grid(200, 6, orders=orders), sources[:, 4], fixed)
    assert fresh.tobytes() == potentials(graph, sources[:, 4], fixed).tobytes()


@pytest.fixture
def threaded(monkeypatch):
    """A graph that is split among threads, with its sources and its one-thread scores."""
    monkeypatch.setattr(operators, "_THREAD_WORK", 1)
    monkeypatch.setenv("GRAPHTRANS_THREADS", "1")
    sources = mixed_columns(10_000)[:, :8]
    expected = diffuse(random_graph(10_000, 60_000, orders=2), sources, tol=1e-10).tobytes()
    monkeypatch.setenv("GRAPHTRANS_THREADS", "4")
    graph = random_graph(10_000, 60_000, orders=2)
    return lambda: diffuse(graph, sources, tol=1e-10).tobytes() == expected


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_whatever_the_threads(threaded, threads, monkeypatch):
    used, share = set(), linear.share
    monkeypatch.setattr(
        linear, "share", lambda count, *rest: used.add(count) or share(count, *rest)
    )
    monkeypatch.setenv("GRAPHTRANS_THREADS", str(threads))
    monkeypatch.setattr(sharing, "_pool", cache(sharing._pool.__wrapped__))
    assert all(threaded() for _ in range(3))
    assert used == {threads}


def test_from_several_python_threads(threaded):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: threaded(), range(6)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_in_a_forked_child(threaded):
    assert threaded()
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(not threaded()))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
