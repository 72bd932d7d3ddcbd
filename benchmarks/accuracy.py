"""Accuracy of ``auto`` on the graph alone, beside the best of 11 peers and of our own methods.

Its parts are peers and own.
"""

import contextlib
import io
import signal
import warnings
from functools import cache, partial

import numpy as np
from scipy import sparse

import graphtrans as gt
from benchmarks.common import (
    draw_labels,
    kept,
    markdown_table,
    publish,
    real_graph,
    run_parts,
    true_error,
)
from benchmarks.generated import KINDS, generated
from graphtrans.bounds.sampling import assess_sample
from graphtrans.inputs.labels import as_labels
from graphtrans.methods import resolve_method
from graphtrans.methods.auto import settle
from graphtrans.methods.certifying import CertificatePlan

# For each graph, the least accuracy that passes with each share of labels.
TARGETS = {
    "cora": {0.01: 59.8, 0.05: 74.1, 0.2: 82.0},
    "citeseer": {0.01: 46.5, 0.05: 53.7, 0.2: 61.6},
    "pubmed": {0.01: 75.6, 0.05: 78.5, 0.2: 80.8},
    "yeast": {0.01: 20.9, 0.05: 36.4, 0.2: 46.5},
    "polblogs": {0.01: 86.9, 0.05: 88.0, 0.2: 88.2},
    "airports-usa": {0.05: 57},
    "blogcatalog": {0.05: 66},
}
DRAWS = 5
PEER_SECONDS = 5
REAL = (
    *TARGETS,
    "cora-text",
    "chameleon-filtered",
    "amazon-photo",
    "amazon-computers",
    "coauthor-cs",
    "human-cancer",
    "minesweeper",
    "tolokers",
)
SHARES, RIVALS = (0.01, 0.05, 0.2), ("cm", "learned", "cut")
HEADER = ["graph", *(f"{share:.0%} labelled" for share in SHARES)]


@kept
def accuracy(name, share):
    graph, truth = real_graph(name)
    draws = (draw_labels(graph, truth, share, seed) for seed in range(DRAWS))
    return 100 * np.mean([1 - true_error(gt.label(graph, d).labels, truth, d) for d in draws])


def peer_methods(graph):
    """Return the peers by name, at their defaults. Each maps known codes, or -1, to all codes."""
    import graphlearning
    import networkx
    from networkx.algorithms import node_classification
    from sklearn import semi_supervised
    from sknetwork import classification

    matrix = sparse.csr_matrix(graph.adjacency)
    network = networkx.from_scipy_sparse_array(matrix)

    def scikit_learn(kind):
        model = kind(kernel=lambda rows, columns: matrix.copy())
        return lambda known: model.fit(np.zeros((len(known), 1)), known).transduction_

    def with_networkx(function):
        def run(known):
            for node, code in enumerate(known.tolist()):
                network.nodes[node].clear()
                network.nodes[node].update({"label": code} if code >= 0 else {})
            return np.array(function(network))

        return run

    def scikit_network(kind):
        return lambda known: kind().fit_predict(matrix, known)

    def with_graphlearning(kind):
        # It divides by the degree, so an isolated node gets a loop.
        looped = sparse.csr_matrix(matrix + sparse.diags_array(1.0 * (graph.degrees == 0)))
        # Poisson learning's default solver runs for many seconds on a graph in several pieces.
        if kind is graphlearning.ssl.poisson:
            kind = partial(kind, solver="gradient_descent")
        return lambda known: kind(looped).fit_predict(np.flatnonzero(known >= 0), known[known >= 0])

    offered = (
        (scikit_learn, semi_supervised, "LabelSpreading LabelPropagation"),
        (with_networkx, node_classification, "harmonic_function local_and_global_consistency"),
        (scikit_network, classification, "DiffusionClassifier PageRankClassifier Propagation"),
        (with_graphlearning, graphlearning.ssl, "laplace poisson randomwalk centered_kernel"),
    )
    return {n: wrap(getattr(home, n)) for wrap, home, names in offered for n in names.split()}


@contextlib.contextmanager
def time_limit():
    def stop(*_):
        raise TimeoutError(f"one fit took more than {PEER_SECONDS} CPU seconds")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, PEER_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@kept
def best_peer(name, share):
    """Return the best mean accuracy of the peers that ran on every draw."""
    graph, truth = real_graph(name)
    methods, right = peer_methods(graph), {}
    for seed in range(DRAWS):
        given = draw_labels(graph, truth, share, seed)
        classes, codes = np.unique(list(given.values()), return_inverse=True)
        known = np.full(graph.n_nodes, -1)
        known[[graph.index[node] for node in given]] = codes
        for peer, run in list(methods.items()):
            try:
                with (
                    warnings.catch_warnings(action="ignore"),
                    contextlib.redirect_stdout(io.StringIO()),
                    time_limit(),
                ):
                    found = np.asarray(run(known))
            except Exception as error:
                print(f"{peer} failed on {name} at {share:.0%}: {error!r}")
                del methods[peer]
                continue
            # A node that a peer leaves without a class gets the commonest, as its user would do.
            found = np.where(found < 0, np.bincount(codes).argmax(), found)
            predicted = dict(zip(graph.names, classes[found], strict=True))
            right.setdefault(peer, []).append(100 * (1 - true_error(predicted, truth, given)))
    return max(np.mean(right[peer]) for peer in methods)


@cache
def graph_of(name):
    return generated(KINDS[name]) if name in KINDS else real_graph(name)


@kept
def own_accuracy(name, share, seed, method):
    """Label as `label` does, but without the estimate and the certificate, which take longer."""
    graph, truth = graph_of(name)
    labels, method = (
        as_labels(graph, draw_labels(graph, truth, share, seed)),
        resolve_method(method),
    )
    pool = np.sort([graph.index[node] for node in truth])
    plan = CertificatePlan.arrange(graph, labels, assess_sample(graph, labels, "random", pool), 0)
    favourite = plan.betting.favourite(method) if plan.betting else None
    chosen = settle(method, plan.folds, plan.folds.batches, favourite)
    codes, rest = plan.folds.codes(chosen, plan.folds.batches), np.setdiff1d(pool, labels.nodes)
    return 100 * np.mean([labels.classes[codes[v]] == truth[graph.names[v]] for v in rest])


def own():
    def mean(name, share, method):
        # Seed 0 placed the mines of minesweeper.
        return np.mean([own_accuracy(name, share, 1 + draw, method) for draw in range(DRAWS)])

    rows, missed = [], []
    for name in (*REAL, *KINDS):
        rows.append([f"generated: {name}" if name in KINDS else name])
        for share in SHARES:
            ours, best = mean(name, share, "auto"), max(mean(name, share, one) for one in RIVALS)
            rows[-1].append(f"{ours:.1f} ({best:.1f})")
            if ours < best - 1:
                rows[-1][-1] = f"**{rows[-1][-1]}**"
                missed.append(f"{name}, {share:.0%}: {ours - best:.1f}")
    publish("own-methods", markdown_table(HEADER, rows))
    return missed


def peers():
    rows, missed = [], []
    for name, targets in TARGETS.items():
        rows.append([name])
        for share in SHARES:
            rows[-1].append(f"{(ours := accuracy(name, share)):.1f} ({best_peer(name, share):.1f})")
            missed += [f"{name}, {share:.0%}: {ours:.1f}"] * (ours < targets.get(share, 0))
    publish("accuracy", markdown_table(HEADER, rows))
    return missed


if __name__ == "__main__":
    run_parts(peers, own)
