"""Theorem 2 at real confidence. The largest size takes a million exchanges, and some minutes."""

import itertools
import os

import pandas
from threadpoolctl import threadpool_limits

import graphtrans as gt
from benchmarks import common
from graphtrans.bounds.stability import WeakStability, best_weak_stability_bound


def mushrooms(rows):
    table = pandas.read_csv(common.DATA / "mushroom" / "table.csv.gz").sample(rows, random_state=0)
    graph = gt.graph_from_table(table, sigma=0.3, scale="unit")
    return graph, dict(zip(graph.names, table["label"], strict=True))


@common.kept
def bounds_at(m):
    """Spend 5% in three equal parts: on β₁, on β₂, and on the theorem itself."""
    graph, truth = mushrooms(2 * m)
    confidence, delta1b = 1 - 0.05 / 3, 0.002 / m
    shares = {"delta1a": 0.01, "delta1b": delta1b, "delta2": 0.01, "confidence": confidence}
    with threadpool_limits(1):
        labels = dict(itertools.islice(truth.items(), m))
        result = gt.stability(graph, labels, alpha=0.5, gamma=1, workers=os.cpu_count(), **shares)
    bound = result.bounds["theorem2"]
    assert abs(bound.confidence - 0.95) < 1e-9
    # What unlimited sampling could not cure: no outlying exchange at all, at the same β₁.
    ideal = WeakStability(result.beta, result.beta1, result.beta2, 0.01, 0, 0.01)
    floor = bound.terms["margin_loss"] + best_weak_stability_bound(m, m, ideal, 1, confidence).value
    return bound.terms["concentration"], bound.value, floor, result.bounds["theorem1"].value


def main():
    rows = [[m, *(f"{value:.1f}" for value in bounds_at(m))] for m in (50, 200, 500)]
    header = ["m = u", "concentration term", "Theorem 2", "with δ₁ᵇ = 0", "Theorem 1"]
    common.publish("theorem2", common.markdown_table(header, rows))


if __name__ == "__main__":
    main()
