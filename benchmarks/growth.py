"""Every job at two sizes, a factor of ten apart, so that a cliff shows.

Name parts of the cases' names to run only those. Graphs are built beforehand and kernels compiled,
so that no fixed cost hides the growth.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import graphtrans as gt
from benchmarks.common import cpu_seconds, generated_edges, kept, publish, require
from graphtrans.jobs.table import JOBS
from tests.loaders.searches import ris, search

NODES, MOST_GROWTH = 5_000, 13
# `repeat` only runs one of the others again.
SIZELESS = {"demo", "sources", "repeat"}


def problem(n, sources, targets, truth, weights=None, share=0.05):
    graph = gt.Graph.from_arrays(range(n), sources, targets, weights)
    drawn = np.random.default_rng(0).permutation(n)[: round(share * n)]
    return graph, {str(node): int(truth[node]) for node in drawn}, truth


def mixed(n, classes=7, share=0.05):
    return problem(n, *generated_edges(n, 5 * n, classes), share=share)


def ring(n):
    nodes = np.arange(n)
    return problem(n, nodes, np.roll(nodes, 1), nodes * 3 // n, share=30 / n)


def grid(n, orders=0):
    side = round(n**0.5)
    nodes = np.arange(side * side).reshape(side, side)
    ends = np.hstack([[a[:-1].ravel(), a[1:].ravel()] for a in (nodes, nodes.T)])
    weights = 10.0 ** np.random.default_rng(0).uniform(-orders, orders, ends.shape[1])
    return problem(nodes.size, *ends, nodes.ravel() * 3 // nodes.size, weights, 30 / n)


def on(build, job, **options):
    def prepare(n):
        graph, labels, _ = build(n)
        return lambda: JOBS[job].run(graph=graph, labels=labels, **options)

    return prepare


def certify(n):
    graph, labels, truth = mixed(n)
    return lambda: JOBS["certify"].run(graph=graph, labels=labels, predictions=everyone(truth))


def compare(n):
    rng = np.random.default_rng(0)
    truth = rng.integers(7, size=n)
    models = rng.normal(size=(2, n, 7)) + 3 * np.eye(7)[truth]
    checked = rng.permutation(n)[: n // 20]
    return lambda: gt.compare(*models, unseen=(checked, truth))


def rank(n):
    graph, labels, _ = mixed(n)
    return lambda: gt.rank(graph, [node for node, label in labels.items() if label == 0])


def modules(n):
    graph, labels, _ = mixed(n)
    return lambda: gt.modules(graph, [node for node, label in labels.items() if label == 0])


def info(n):
    graph = mixed(n)[0]
    return lambda: JOBS["info"].run(graph=graph).summary()


def records(n):
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "search.ris").write_text(ris(search(n // 2)), encoding="utf-8")
    return lambda: gt.records(Path(folder.name, "search.ris"))


def simulate(n):
    graph, _, truth = mixed(n, classes=2)
    return lambda: JOBS["simulate"].run(graph=graph, labels=everyone(truth), horizon=200)


def table(n):
    """Four times the size, so that the larger table is past the exact search."""
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=4 * n)
    rows = rng.normal(size=(4 * n, 20)) + rng.normal(size=(5, 20))[truth]
    return lambda: gt.label(gt.graph_from_table(rows), everyone(truth[: n // 5]))


def everyone(truth):
    return {str(node): label for node, label in enumerate(truth.tolist())}


CASES = {
    "info": info,
    "records": records,
    "label": on(mixed, "label"),
    "label with 200 classes": on(lambda n: mixed(n, 200, share=0.2), "label", method="cm"),
    "label by harmonic on a ring": on(ring, "label", method="harmonic"),
    "label by poisson on a ring": on(ring, "label", method="poisson"),
    "label by harmonic on a grid": on(grid, "label", method="harmonic"),
    "label by harmonic with unequal weights": on(lambda n: grid(n, 12), "label", method="harmonic"),
    "label on a table": table,
    "certify": certify,
    "compare": compare,
    "rank": rank,
    "modules": modules,
    "explain": on(mixed, "explain", node="0"),
    "cut": on(mixed, "cut"),
    "simulate": simulate,
    # Four times the size, since a smaller graph would be factorised, which hides the growth.
    "stability": on(lambda n: mixed(4 * n, classes=2), "stability"),
}


@kept
def seconds(name):
    return [cpu_seconds(CASES[name](n)) for n in (NODES, 10 * NODES)]


def main():
    os.environ["GRAPHTRANS_THREADS"], growths = "1", {}
    asked = [word for word in sys.argv[1:] if word != "--publish"]
    for name in (name for name in CASES if any(part in name for part in asked or [""])):
        small, large = seconds(name)
        growths[name] = large / small
        print(f"{name}: {small:.2f} s and {large:.2f} s, {growths[name]:.1f} times")
    steep = [
        f"{name} ({growth:.1f} times)" for name, growth in growths.items() if growth > MOST_GROWTH
    ]
    publish(
        "growth",
        f"Of the {len(growths)} cases, {len(growths) - len(steep)} take at most {MOST_GROWTH} "
        f"times as long. Those that take more are: {', '.join(steep) or 'none'}.",
    )
    require(steep + [f"{job} has no case" for job in sorted(set(JOBS) - set(CASES) - SIZELESS)])


if __name__ == "__main__":
    main()
