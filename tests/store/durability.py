"""Kill commands at random moments, fill the disk under them, and run eight at once.

Run it as ``python -m tests.store.durability KILLS``.
Commands run in forks of this process, so that no time goes to starting Python. Any loss, any
half-written state and any failure of the next command stops the script with an error.
"""

import io
import json
import os
import resource
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from contextlib import (
    chdir,
    closing,
    redirect_stderr,
    redirect_stdout,
)
from functools import cache
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer.main

import graphtrans as gt
from benchmarks.common import generated_edges
from graphtrans.cli import main as command_line

NODES = 1500
VARIANTS = 3


def run_here(*arguments):
    """Run a command in this process, and return its status, output and errors."""
    with (
        patch.object(sys, "argv", ["graphtrans", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            command_line()
        except SystemExit as stopped:
            return stopped.code or 0, out.getvalue(), err.getvalue()


def succeed(*arguments):
    status, out, err = run_here(*arguments)
    assert status == 0, f"{arguments}: {err}"
    return out


class Child:
    """A fork that runs commands in turn, and acknowledges each through a pipe."""

    def __init__(self, commands, largest_file=None):
        self.pipe, writing = os.pipe()
        self.pid = os.fork()
        if self.pid:
            os.close(writing)
            return
        try:
            if largest_file is not None:
                resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
            for command in commands:
                status, _, err = run_here(*command)
                os.write(writing, json.dumps([status, err[-2000:]]).encode() + b"\n")
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)

    def outcomes(self, kill=False):
        """Return the status and errors of each command that ended."""
        if kill:
            os.kill(self.pid, signal.SIGKILL)
        with open(self.pipe) as lines:
            outcomes = [json.loads(line) for line in lines]
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert status == (-signal.SIGKILL if kill else 0), f"a command crashed with {status}"
        return outcomes


def both_ways(name):
    """Return a graph, having checked that its cache and its database agree."""
    store = gt.Store()
    cached = store.graph(name)
    (store.home / "graphs" / store.info(name).folder / "csr.cache").unlink(missing_ok=True)
    graph = store.graph(name)
    assert (graph.names, graph.node_attributes) == (cached.names, cached.node_attributes)
    assert (graph.adjacency != cached.adjacency).nnz == 0 and graph.links.is_like(cached.links)
    return graph


# A workload numbers its commands. done() says how many the store reflects, and checks their result.


class Import:
    """Imports, in turn under a new name and in the place of the last graph."""

    def __init__(self):
        self.hashes = [gt.read_graph(f"edges{i}.tsv").content_hash for i in range(VARIANTS)]

    def command(self, i):
        return "import", f"g{i // 2:05}", f"edges{i % VARIANTS}.tsv", *["--replace"] * (i % 2)

    def done(self):
        entries = [entry for entry in gt.Store().graphs() if entry.name.startswith("g")]
        done = sum(entry.generation for entry in entries)
        for i, entry in list(enumerate(entries))[-3:]:
            expected = self.hashes[(2 * i + entry.generation - 1) % VARIANTS]
            assert both_ways(entry.name).content_hash == expected
        return done


class Add:
    def __init__(self):
        succeed("import", "grown", "edges0.tsv")
        self.start = gt.Store().info("grown")
        self.folder = tempfile.mkdtemp(dir=".")
        for i in range(1000):
            Path(self.folder, f"{i}.tsv").write_text(f"source\ttarget\nnew{i}\tnew{i + 1}\n")

    def command(self, i):
        return "add", "grown", Path(self.folder, f"{i}.tsv")

    def done(self):
        entry, graph = gt.Store().info("grown"), both_ways("grown")
        done = entry.version - 1
        assert graph.names[self.start.nodes :] == tuple(f"new{i}" for i in range(done + bool(done)))
        assert len(graph.links) == self.start.stored_edges + done
        assert both_ways("grown@1").content_hash == self.start.content_hash
        return done


class Save:
    def __init__(self):
        succeed("import", "saved", "edges0.tsv")
        results = (gt.label("edges0.tsv", f"labels{i}.tsv", "cm") for i in range(VARIANTS))
        self.labels = [list(result.labels.values()) for result in results]

    def command(self, i):
        return "label", "db:saved", f"labels{i % VARIANTS}.tsv", "--method", "cm", "--save"

    def done(self):
        store = gt.Store()
        done = len(store.runs("saved"))
        assert store.info("saved").generation == done + 1
        expected = self.labels[(done - 1) % VARIANTS] if done else None
        assert both_ways("saved").node_attributes.get("run_label") == expected
        assert not done or store.predictions("saved", done)["label"] == expected
        return done


class Record:
    def __init__(self):
        succeed("import", "audited", "edges0.tsv")
        succeed(
            "campaign", "new", "audit", "db:audited", "--labels", "labels0.tsv", "--method", "cm"
        )
        self.nodes = json.loads(succeed("campaign", "next", "audit", "-n", 900, "--json"))["nodes"]

    def command(self, i):
        return "campaign", "record", "audit", self.nodes[i], f"0-{i % 2}"

    def done(self):
        campaign = gt.Campaign("audit")
        done = campaign.status().to_dict()["recorded"]
        columns = campaign.labelling().columns()
        rows = zip(columns["node"], columns["label"], columns["source"], strict=True)
        recorded = {node: label for node, label, source in rows if source == "recorded"}
        assert recorded == {self.nodes[i]: f"0-{i % 2}" for i in range(done)}
        return done


def write_inputs():
    for i in range(VARIANTS):
        sources, targets, _ = generated_edges(NODES, 8 * NODES, classes=2, seed=i)
        rows = (f"n{a}\tn{b}\n" for a, b in zip(sources, targets, strict=True))
        Path(f"edges{i}.tsv").write_text("source\ttarget\n" + "".join(rows))
    sources, _, truth = generated_edges(NODES, 8 * NODES, classes=2, seed=0)
    for i in range(VARIANTS):
        rows = (f"n{node}\t{i}-{truth[node]}\n" for node in np.unique(sources)[i::15])
        Path(f"labels{i}.tsv").write_text("node\tlabel\n" + "".join(rows))


def check_next_command_works(workload, done):
    """Return how long the next command took."""
    start = time.perf_counter()
    [(status, err)] = Child([workload.command(done)]).outcomes()
    seconds = time.perf_counter() - start
    assert status == 0, err
    assert workload.done() == done + 1
    store = gt.Store()
    with closing(sqlite3.connect(store.ledger.path)) as ledger:
        assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    named = {one.folder for entry in store.graphs() for one in store.versions(entry.name)}
    assert {path.name for path in store.home.glob("graphs/*")} == named
    assert not list(store.home.glob("pending/*"))
    return seconds


def kills(workload, number, rng):
    seconds = [check_next_command_works(workload, workload.done())]
    for _ in range(number):
        before = workload.done()
        child = Child(map(workload.command, count(before)))
        time.sleep(rng.uniform(0, 2 * np.median(seconds)))
        outcomes = child.outcomes(kill=True)
        assert all(status == 0 for status, _ in outcomes), outcomes
        done = workload.done()
        # The command that was killed may have committed without saying so.
        assert done - before - len(outcomes) in (0, 1), "an acknowledged command was lost"
        seconds.append(check_next_command_works(workload, done))


def full_disk(workload):
    """Leave ever more room, as a limit on the size of files."""
    refused = 0
    for room in (0, 4096, 5_000_000):
        before = workload.done()
        [(status, err)] = Child([workload.command(before)], largest_file=room).outcomes()
        assert status == 0 or (status == 2 and "the disk is full" in err), err
        assert workload.done() == before + (status == 0)
        refused += status != 0
        check_next_command_works(workload, workload.done())
    assert refused, "the disk was never full"


def together(workload, processes=8, each=5):
    before = workload.done()
    shares = [range(before + i, before + processes * each, processes) for i in range(processes)]
    children = [Child(map(workload.command, share)) for share in shares]
    outcomes = [outcome for child in children for outcome in child.outcomes()]
    assert all(status == 0 for status, _ in outcomes), outcomes
    assert workload.done() == before + processes * each


def started(kind, home):
    os.environ["GRAPHTRANS_HOME"] = str(home)
    workload = kind()
    succeed(*workload.command(0))  # warms this process, and so its forks
    return workload


def main(number_of_kills):
    rng = np.random.default_rng(0)
    typer.main.get_command = cache(typer.main.get_command)  # or each call builds every command
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_inputs()
        for kind in (Import, Add, Save, Record):
            full_disk(workload := started(kind, Path(scratch, kind.__name__)))
            kills(workload, number_of_kills, rng)
        together(workload)


if __name__ == "__main__":
    main(int(sys.argv[1]))
