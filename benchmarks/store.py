"""Importing a large graph, and opening it beside parsing its file."""

import os
import sys
import tempfile
from pathlib import Path

import graphtrans as gt
from benchmarks.common import paired_seconds, publish, run_measured
from benchmarks.scale import write_generated


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GRAPHTRANS_HOME"], path = str(Path(scratch, "home")), Path(scratch, "edges.tsv")
        write_generated(path.parent, 1_000_000, 10_000_000)
        importing, memory = run_measured(sys.executable, "-m", "graphtrans", "import", "big", path)
        jobs = lambda: gt.read_graph(path), lambda: gt.read_graph("db:big")
        parsing, opening = paired_seconds(*jobs, repeats=2)
    publish(
        "store",
        f"Importing 10 million edges takes {importing:.0f} s and {memory:.1f} GB. The stored graph "
        f"then opens in {opening:.2f} s, where reading its file takes {parsing:.1f} s.",
    )


if __name__ == "__main__":
    main()
