"""The whole job, from TSV to labelled TSV, beside plain scripts that give no certificate.

Its parts are speed and huge. The second needs 2 GB of disk and a machine with 16 GB of memory.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import (
    DATA,
    ROOT,
    draw_labels,
    generated_edges,
    markdown_table,
    publish,
    real_graph,
    run_measured,
    run_parts,
    write_tsv,
)

LABELLED_SHARE = 0.02


def write_generated(folder, nodes, edges):
    sources, targets, truth = generated_edges(nodes, edges)
    names = pa.array([f"n{node}" for node in range(nodes)])
    write_tsv(folder / "edges.tsv", source=names.take(sources), target=names.take(targets))
    linked = np.flatnonzero(np.bincount(np.concatenate([sources, targets])))
    drawn = np.random.default_rng(0).permutation(linked)[: round(LABELLED_SHARE * nodes)]
    write_tsv(folder / "labels.tsv", node=names.take(drawn), label=truth[drawn])


def compare(folder, edges, peer, repeats):
    """Return the median seconds and GB of the peer, of cm and of auto, run in turn."""
    labels, out = folder / "labels.tsv", folder / "out.tsv"
    ours = [sys.executable, "-m", "graphtrans", "label", edges, labels, "--sample", "random"]
    commands = (
        [sys.executable, ROOT / "benchmarks" / "peer_scripts.py", peer, edges, labels, out],
        [*ours, "-o", out, "--method", "cm"],
        [*ours, "-o", out],
    )
    runs = [[run_measured(*command) for command in commands] for _ in range(repeats)]
    return np.apply_along_axis(statistics.median, 0, np.array(runs))


def speed():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels = draw_labels(*real_graph("cora"), share=0.2, seed=0)
        write_tsv(folder / "labels.tsv", node=list(labels), label=list(labels.values()))
        cases = {"Cora, scikit-learn": compare(folder, DATA / "cora/edges.tsv.gz", "sklearn", 5)}
        for millions in (1, 10):
            write_generated(folder, millions * 100_000, millions * 1_000_000)
            cases[f"{millions}M edges, SciPy"] = compare(folder, folder / "edges.tsv", "scipy", 3)
    rows = [[case, *(f"{s:.1f} s, {gb:.1f} GB" for s, gb in runs)] for case, runs in cases.items()]
    publish("scale", markdown_table(["graph, peer", "the script", "`--method cm`", "`auto`"], rows))


def huge():
    with tempfile.TemporaryDirectory() as scratch:
        write_generated(folder := Path(scratch), 10_000_000, 100_000_000)
        edges, labels, summary = (folder / name for name in ("edges.tsv", "labels.tsv", "summary"))
        command = ["label", edges, labels, "--sample", "random", "-o", folder / "out.tsv", "--json"]
        # The shell keeps the summary, which holds the certificate.
        keeping = ["sh", "-c", 'exec "$@" > "$0"', summary, sys.executable, "-m", "graphtrans"]
        seconds, peak = run_measured(*keeping, *command)
        bound = json.loads(summary.read_text())["certificate"]["max_error"]
    publish(
        "huge",
        f"With 100 million edges among 10 million nodes, `auto` takes {seconds:.0f} s and "
        f"{peak:.1f} GB, and certifies an error of at most {bound:.1%}.",
    )


if __name__ == "__main__":
    run_parts(speed, huge)
