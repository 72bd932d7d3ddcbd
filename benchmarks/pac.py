"""Corollary 1 beside the label-set certificate. Its parts are bounds and pictures."""

import sys

import numpy as np

import graphtrans as gt
from benchmarks.common import (
    ROOT,
    kept,
    markdown_table,
    publish,
    real_graph,
    run_parts,
)
from graphtrans.core.phrases import percent_up
from graphtrans.jobs.simulate.gene_network import gene_example
from graphtrans.output.style import save_figure

RUNS = 10
COLUMNS = {
    "true error": "true_error",
    "Corollary 1": "corollary_1",
    "with Serfling's constant": "corollary_1_serfling",
    "our certificate": "label_set",
}


def two_classes(name):
    """Return a graph whose largest class stands against the rest."""
    graph, truth = gene_example() if name == "genes" else real_graph(name)
    classes, sizes = np.unique(list(truth.values()), return_counts=True)
    return graph, {node: label == classes[sizes.argmax()] for node, label in truth.items()}


@kept
def final_bounds(name, horizon):
    """Return the table's figures at the horizon, and the most runs in which a bound was false."""
    result = gt.simulate(*two_classes(name), horizon=horizon, runs=RUNS, every=horizon // 12)
    final = [result.final[column] for column in ("log_hypotheses", *COLUMNS.values())]
    return final, max(result.failures.values())


def bounds():
    rows, false = [], 0
    for name, horizon in (
        ("genes", 200),
        ("cora", 542),
        ("cora", 2166),
        ("pubmed", 3943),
        ("human-cancer", 2279),
    ):
        (size, *final), failed = final_bounds(name, horizon)
        cells = (percent_up(value) if value < 1 else "nothing" for value in final)
        rows.append([name, f"{horizon:,}", f"{size:,.0f}", *cells])
        false += failed
    publish("pac-bounds", markdown_table(["graph", "labels", "ln\\|H_ρ\\|", *COLUMNS], rows))
    return ["coverage"] * (false > 0.1 * RUNS * len(rows))


def pictures():
    """Drawn only with --publish."""
    if "--publish" not in sys.argv:
        return
    (ROOT / "docs" / "images").mkdir(exist_ok=True)
    for name, labelled, every in [("genes", gene_example(), 2), ("cora", real_graph("cora"), 6)]:
        figure = gt.simulate(*labelled, runs=RUNS, every=every).plot().figure
        save_figure(figure, ROOT / "docs" / "images" / f"simulate-{name}.png")


if __name__ == "__main__":
    run_parts(bounds, pictures)
