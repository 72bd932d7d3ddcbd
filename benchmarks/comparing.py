"""How many labels show which of two models is better: `compare`, against two separate bounds."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeClassifier

import graphtrans as gt
from benchmarks import common
from graphtrans.bounds import hold_out_errors
from graphtrans.bounds.difference import Tally, difference_bounds

RUNS, BATCH, DELTA = 40, 10, 0.05
PAIRS = [
    ("cora", "words", "cm"),
    ("cora", "cm", "features"),
    ("citeseer", "cm", "features"),
    ("pubmed", "harmonic", "cm"),
    ("amazon-photo", "cm", "features"),
]


def predictions(name, methods):
    """Train each method on a twentieth of the nodes; return its classes, and the true ones."""
    graph, truth = common.real_graph(name)
    given = common.draw_labels(graph, truth, 0.05, seed=0)
    rest, features = (
        [node for node in truth if node not in given],
        common.DATA / name / "features.npz",
    )

    def said(method):
        if method == "words":
            words = sparse.load_npz(features).astype(float)
            model = RidgeClassifier().fit(words[[graph.index[n] for n in given]], [*given.values()])
            return model.predict(words[[graph.index[node] for node in rest]])
        own = {"features": features} if method == "features" else {}
        labels = gt.label(graph, given, method, sample="curated", **own).labels
        return np.array([labels[node] for node in rest])

    return *map(said, methods), np.array([truth[node] for node in rest])


def first_settled(size, is_settled):
    return next((count for count in range(BATCH, size, BATCH) if is_settled(count)), size)


def by_comparison(first, second, truth, order):
    """Return the labels that `compare` needs of this order, and whether it was ever false."""
    differ, ours, theirs = (
        (first != second)[order],
        (first == truth)[order],
        (second == truth)[order],
    )
    kinds = np.array([differ & theirs, differ & ours, differ & ~ours & ~theirs]).cumsum(axis=1)
    true, ends = kinds[0, -1] - kinds[1, -1], []

    def is_settled(count):
        ends.append(difference_bounds(differ.sum(), Tally(*kinds[:, count - 1]), DELTA))
        return ends[-1][0] > 0 or ends[-1][1] < 0

    return first_settled(len(order), is_settled), any(not a <= true <= b for a, b in ends)


def by_two_bounds(first, second, truth, order):
    """Bound each error exactly. They get two favours: free looks, and knowing the better model."""
    n = len(order)
    better, worse = sorted(((said != truth)[order].cumsum() for said in (first, second)), key=max)

    def is_settled(count):
        most = hold_out_errors(n, count, better[count - 1], DELTA / 2)
        return most < n - hold_out_errors(n, count, count - worse[count - 1], DELTA / 2)

    return first_settled(n, is_settled)


def main():
    rows, false, rng = [], 0, np.random.default_rng(0)
    for name, *methods in PAIRS:
        first, second, truth = models = predictions(name, methods)
        orders = [rng.permutation(len(truth)) for _ in range(RUNS)]
        listed, failed = zip(
            *(by_comparison(*models, o[(first != second)[o]]) for o in orders), strict=True
        )
        plain = [by_comparison(*models, order)[0] for order in orders]
        apart = [by_two_bounds(*models, order) for order in orders]
        errors = (
            f"{m} {np.mean(said != truth):.1%}" for m, said in zip(methods, models[:2], strict=True)
        )
        counts = (f"{np.median(labels):,.0f}" for labels in (listed, plain, apart))
        rows.append([name, ", ".join(errors), *counts])
        false += sum(failed)
    header = ["graph", "models and their errors", "from its list", "at random", "two bounds"]
    table = common.markdown_table(header, rows)
    runs = RUNS * len(PAIRS)
    common.publish(
        "compare", f"{table}\n\nThe interval of `compare` was ever false in {false} of {runs} runs."
    )
    common.require(["coverage"] * (false > 2 * DELTA * runs))


if __name__ == "__main__":
    main()
