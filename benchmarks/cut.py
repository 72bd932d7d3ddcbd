"""The cut's linear program beside HiGHS. Its parts are speed, least and picture."""

import math
import sys
import time

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

import graphtrans as gt
from benchmarks import common
from graphtrans.inputs.labels import as_labels
from graphtrans.output.style import save_figure
from graphtrans_solvers.cuts.clock import Clock
from graphtrans_solvers.cuts.highs import PulpModel
from graphtrans_solvers.cuts.saddle import relax

PROGRAMS = [
    ("cora", None, 0.2, {"rho": 0.9}),
    ("cora", None, 0.2, {"rho": 0.8, "balance": 0.05}),
    ("pubmed", "2", 0.05, {"rho": 0.97}),
]
LEAST = [
    ("cora", 150, 0.3),
    *((name, None, 0.3) for name in ("cora", "citeseer", "pubmed", "yeast")),
    ("cora", None, 0),
]
HIGHS_SECONDS = 30


def two_classes(truth, chosen):
    return {name: "yes" if value in chosen else "no" for name, value in truth.items()}


def cpu_seconds(job, *arguments, **options):
    start = time.process_time()
    return job(*arguments, **options), time.process_time() - start


def speed():
    rows = []
    for name, chosen, share, options in PROGRAMS:
        graph, truth = common.real_graph(name)
        truth = two_classes(truth, chosen) if chosen else truth
        labels = as_labels(graph, common.draw_labels(graph, truth, share, seed=0))
        method = gt.Cut(**options)
        posed = method.pose(graph, labels)
        method.solve(posed, Clock())
        found, ours = cpu_seconds(method.solve, posed, Clock())
        model = PulpModel(posed.program)
        outcome, theirs = cpu_seconds(model.solve, Clock(HIGHS_SECONDS))
        solved = outcome.status == "optimal"
        assert not solved or found.bound <= outcome.bound + 1e-6
        asked = ", ".join(f"{key} {value}" for key, value in options.items())
        times = f"{ours:.1f} s", f"{theirs:.0f} s" if solved else f"over {HIGHS_SECONDS} s"
        errors = posed.program.errors(found.codes)
        rows.append([f"{name}, {asked}", errors, f"{found.bound:.1f}", *times])
    header = ["program", "errors found", "proven", "our time", "HiGHS"]
    common.publish("cut-speed", common.markdown_table(header, rows))


def ball(graph, size):
    """Return the nodes around one of the largest component, few enough for HiGHS."""
    first = np.argmax(graph.components == np.bincount(graph.components).argmax())
    nearest = breadth_first_order(graph.adjacency, first, return_predecessors=False)
    return graph.subgraph(np.sort(nearest[:size]))


def least():
    rows = []
    for name, size, rho in LEAST:
        graph, truth = common.real_graph(name)
        graph = ball(graph, size) if size else graph
        truth = {node: truth[node] for node in graph.names if node in truth}
        method = gt.Cut(rho, "least")
        posed = method.pose(graph, as_labels(graph, common.draw_labels(graph, truth, 0.2, seed=0)))
        program = posed.program
        plain, found = relax(program, posed.favourite, Clock()).bound, method.solve(posed, Clock())
        for integer, ours in (
            ((False, plain), (True, math.ceil(found.bound - 1e-6))) if size else ()
        ):
            outcome = PulpModel(program, integer=integer).solve(Clock(HIGHS_SECONDS))
            assert outcome.status == "optimal" and abs(outcome.bound - ours) < 0.05
        title = f"{size} nodes of {name}" if size else name
        rows.append([title, rho, f"{plain:.1f}", f"{found.bound:.1f}", program.errors(found.codes)])
    header = ["graph", "ρ", "relaxation", "proven", "errors found"]
    common.publish("cut-least", common.markdown_table(header, rows))


def picture():
    graph, truth = common.real_graph("cora")
    result = gt.cut(graph, common.draw_labels(graph, two_classes(truth, "3"), 0.2, seed=0))
    print(result.summary())
    if "--publish" in sys.argv:
        save_figure(result.plot().figure, common.ROOT / "docs" / "images" / "cut-path.png")


if __name__ == "__main__":
    common.run_parts(speed, least, picture)
