"""What the benchmarks share: real and generated graphs, paired timing, and publishing."""

import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import time
from functools import cache, wraps
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import graphtrans as gt

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("GRAPHTRANS_DATA", ROOT.parent / "shared" / "data"))


@cache
def real_graph(name):
    """Return a real graph, and the true class of each node that has one."""
    with gzip.open(DATA / name / "edges.tsv.gz", "rt") as lines:
        edges = [line.split() for line in lines][1:]
    graph = gt.Graph.from_edges(edges, nodes=(DATA / name / "nodes.txt").read_text().split())
    rows = (DATA / name / "labels.tsv").read_text().splitlines()[1:]
    return graph, dict(row.split("\t") for row in rows)


def draw_labels(graph, truth, share, seed):
    """Label a uniform share of the nodes that have a true class."""
    order = (graph.names[i] for i in np.random.default_rng(seed).permutation(graph.n_nodes))
    drawn = [name for name in order if name in truth][: round(share * len(truth))]
    return {name: truth[name] for name in drawn}


def true_error(predicted, truth, given):
    """Return the share of wrong predictions among the nodes that were not given."""
    return float(np.mean([predicted[n] != c for n, c in truth.items() if n not in given]))


def generated_edges(n, edges, classes=8, agreement=0.75, seed=0):
    """Return sources, targets and classes of a graph with communities and heavy-tailed degrees."""
    rng = np.random.default_rng(seed)
    # Expected degrees follow a power law of exponent 2.5; the class is the rank modulo classes.
    sources, targets = (n * rng.random((2, edges)) ** 3).astype(np.int64)
    alike = rng.random(edges) < agreement
    targets[alike] += (sources[alike] - targets[alike]) % classes
    targets[targets >= n] -= classes
    place = rng.permutation(n)
    truth = np.empty(n, dtype=np.int64)
    truth[place] = np.arange(n) % classes
    return place[sources], place[targets], truth


def generated_graph(n, edges, classes=8, seed=0):
    sources, targets, truth = generated_edges(n, edges, classes, seed=seed)
    return gt.Graph.from_arrays(range(n), sources, targets), truth


def write_tsv(path, **columns):
    options = pa.csv.WriteOptions(delimiter="\t", quoting_style="none", include_header=False)
    with open(path, "wb") as file:
        file.write("\t".join(columns).encode() + b"\n")
        pa.csv.write_csv(pa.table(columns), file, options)


def kept(function):
    """With GRAPHTRANS_KEEP=FILE, keep each result in that file, so that a stopped script can go on.

    Delete the file when the code changes.
    """

    @wraps(function)
    def recalled(*arguments):
        key = json.dumps([function.__name__, *arguments])
        with open(os.environ.get("GRAPHTRANS_KEEP", os.devnull), "a+") as file:
            file.seek(0)
            if key in (known := dict(line.split("\t") for line in file)):
                return json.loads(known[key])
            result = json.dumps(function(*arguments), default=lambda value: value.tolist())
            print(key, result, sep="\t", file=file)
        return json.loads(result)

    return recalled


def paired_seconds(*jobs, repeats=5):
    """Time the jobs in turn, after a warm-up, and return each one's median."""
    seconds = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, times in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times[1:]) for times in seconds]


def cpu_seconds(job, patience=0.3):
    """Return the least CPU time of up to seven runs, and of fewer if they take long.

    There are two at least, since the first may compile.
    """
    runs = []
    while len(runs) < 2 or (len(runs) < 7 and sum(runs[1:]) < patience):
        start = time.process_time()
        job()
        runs.append(time.process_time() - start)
    return min(runs)


# A child inherits its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def run_measured(*command, cpu=False):
    """Run a command, and return its seconds (on the clock, or of ``cpu``) and its peak GB."""
    measure = [sys.executable, "-c", _MEASURE, *map(str, command)]
    *seconds, peak = subprocess.run(measure, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds[cpu]), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def run_parts(*parts):
    """Run the parts that the command names, or else all. Each returns the targets it missed."""
    named = [part for part in parts if part.__name__ in sys.argv]
    require([miss for part in named or parts for miss in part() or ()])


def require(missed):
    """End with an error if any target was missed."""
    if missed:
        raise SystemExit("Missed: " + "; ".join(missed))


def publish(name, text):
    """Print figures; with --publish, also put them between their markers in the manual."""
    print(text)
    if "--publish" not in sys.argv:
        return
    block = re.compile(rf"(<!-- figures:{name} -->\n).*?(<!-- /figures -->)", re.DOTALL)
    [page] = [page for page in (ROOT / "docs").rglob("*.md") if block.search(page.read_text())]
    page.write_text(block.sub(lambda found: f"{found[1]}{text}\n{found[2]}", page.read_text()))
