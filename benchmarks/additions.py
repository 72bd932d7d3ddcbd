"""Campaigns whose graph grows: the tests that additions take, and a check of the bound."""

from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from benchmarks.campaigns import world
from benchmarks.common import kept, markdown_table, publish
from graphtrans.campaigns import succession
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.options import ExtendOptions
from graphtrans.campaigns.settings import CampaignSettings
from graphtrans.core.graph import Graph
from graphtrans.core.node_features import NodeFeatures
from graphtrans.inputs.dataset import Dataset

BATCH = 25
SEARCH, ERROR = {"find": "include", "target_recall": 0.9}, {"target_error": 0.2}


def part(graph, features, nodes):
    """Return the version of a graph that has these nodes."""
    nodes = np.sort(nodes)
    edges = graph.adjacency[nodes][:, nodes].tocoo()
    upper = edges.row < edges.col
    some = Graph.from_arrays([graph.names[i] for i in nodes], edges.row[upper], edges.col[upper])
    rows = features and NodeFeatures(some.names, features.matrix[nodes], features.description)
    return Dataset(some, features=rows)


def started(data, truth, goal, given, seed, confidence=0.95):
    described = data.features and data.features.description
    settings = CampaignSettings(seed, confidence, features=described, goal=goal)
    labels = {name: truth[name] for name in given}
    return Engine.begin(data.graph, settings, StartingPoint(labels, features=data.features))


def extended(engine, data, **options):
    seed = engine.state.settings.seed + 10**6
    options = ExtendOptions(name="old", new_name="new", seed=seed, **options)
    return succession.succeed("old", engine, engine.events, options, data)[0]


def batches(engine, truth, batch=BATCH):
    """Test until the goal is certified, and yield after each batch."""
    while not engine.is_done():
        nodes = engine.ask(batch).tolist()
        assert nodes, "there is nothing to test"
        for node in nodes:
            engine.record(node, truth[engine.graph.names[node]])
        yield


def spent(engine, truth):
    before = engine.state.tests
    list(batches(engine, truth))
    return engine.state.tests - before


@kept
def costs(name, goal, sizes, seed):
    """For each number of additions, return the tests they take, and those of a fresh start."""
    graph, classes, features = world(name)
    truth, rng = dict(zip(graph.names, classes.tolist(), strict=True)), np.random.default_rng(seed)
    order = rng.permutation(graph.n_nodes)
    old = order[max(sizes) :]
    given = chain.from_iterable(
        old[classes[old] == one][: 3 if "find" in goal else 20] for one in np.unique(classes)
    )
    engine = started(part(graph, features, old), truth, goal, [graph.names[i] for i in given], seed)
    found = [spent(engine, truth)]
    for size in sizes:
        data = part(graph, features, np.concatenate([old, order[:size]]))
        found.append(spent(extended(engine, data), truth))
        assert found[-1] <= size
    return [*found, spent(extended(engine, data, afresh=True), truth)]


@cache
def treacherous(size=900):
    """Records of two classes. The later they join, the more hits look like any other record."""
    rng = np.random.default_rng(0)
    hit = np.arange(size) % 3 == 0
    hidden = hit & (rng.random(size) < np.where(np.arange(size) < size // 2, 0.12, 0.5))
    matrix = rng.normal(size=(size, 4)) + 4.0 * (hit & ~hidden)[:, None]
    graph = Graph.from_arrays([f"R{i}" for i in range(size)], [], [])
    truth = dict(zip(graph.names, np.where(hit, "include", "exclude").tolist(), strict=True))
    return graph, NodeFeatures(graph.names, matrix.astype(np.float32), "four numbers"), truth


def is_false(engine, truth, state):
    """Whether the bound of this state is below the errors, or the hits, that are really left."""
    bounds, true = engine.goal.bounds(state), np.array([truth[n] for n in engine.graph.names])
    said = (
        np.array(state.classes)[bounds.audited.codes]
        if engine.goal.certifies_labelling
        else "exclude"
    )
    return bounds.errors < np.count_nonzero((true != said) & state.untested)


def checked(goal, seed, confidence=0.95):
    """Return what went wrong in a campaign that grew twice, and lost some nodes too.

    The bound may be false "ever", or the campaign "stopped" too early. The controls are the same
    bets at 30% confidence ("bold"), and old audits taken as a sample of new nodes too ("pooled").
    """
    (graph, features, truth), seen, engine = treacherous(), set(), None
    size, rng = graph.n_nodes, np.random.default_rng(seed)
    for first, last in ((0, size // 2), (0, 3 * size // 4), (rng.integers(30), size)):
        data = part(graph, features, np.arange(first, last))
        if engine is None:
            engine = started(data, truth, goal, graph.names[30:60], seed, confidence)
        else:
            engine = extended(engine, data, drop_missing=True)
        for _ in chain([None], batches(engine, truth, 2 * BATCH)):
            state = engine.state
            bold = [replace(attempt, delta=0.7) for attempt in state.attempts]
            pooled = replace(state, strata=state.strata * 0, spans=state.spans * 0)
            others = {"ever": state, "bold": replace(state, attempts=bold), "pooled": pooled}
            seen |= {name for name, one in others.items() if is_false(engine, truth, one)}
        seen |= {"stopped"} if not is_met(engine, truth) else set()
    return seen


def is_met(engine, truth):
    state, true = engine.state, np.array([truth[name] for name in engine.graph.names])
    if engine.goal.certifies_labelling:
        wrong = true != np.array(state.classes)[engine.bounds().audited.codes]
        return wrong[state.untested].sum() <= engine.goal.target_error * state.untested.sum()
    return np.mean(~state.untested[true == "include"]) >= engine.goal.target_recall


GOALS = {
    "A search for 85%": {**SEARCH, "target_recall": 0.85},
    "An error of 12%": {"target_error": 0.12},
}


def main():
    rows, sizes = [], (1, 70, 700)
    for name, goal in (("review-depression", SEARCH), ("review-nudging", SEARCH), ("cora", ERROR)):
        runs = [costs(name, goal, sizes, seed) for seed in range(5)]
        cells = (f"{tests:,.0f}" for tests in np.median(runs, axis=0))
        rows.append([name, "90% recall" if goal is SEARCH else "20% error", *cells])
    header = ["data", "goal", "at first", *(f"{size} new" for size in sizes), "700, afresh"]
    publish("additions", markdown_table(header, rows))


if __name__ == "__main__":
    main()
