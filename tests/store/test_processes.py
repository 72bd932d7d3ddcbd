"""The store under other processes: kills, a full disk, and simultaneous use."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import graphtrans as gt
from graphtrans.store.graphs import generations
from tests.store.support import assert_same_graph, leftovers

ROOT = Path(__file__).parents[2]


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *arguments], text=True, **options)


@pytest.mark.slow
def test_kills_a_full_disk_and_eight_recorders_lose_nothing():
    command = [sys.executable, "-m", "tests.store.durability", "2"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_living_builder_is_left_alone_and_a_dead_one_is_cleaned_up(store, club):
    script = """
import graphtrans as gt
from graphtrans.store.graphs.folders import GraphFolders
with GraphFolders(gt.Store().ledger).building() as folder:
    print(folder, flush=True)
    input()
"""
    with python(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as builder:
        folder = Path(builder.stdout.readline().strip())
        store.import_graph("other", club)
        assert folder.parent == store.home / "graphs" and folder.exists()
        builder.kill()
    store.remove("other")
    assert not leftovers(store)


@pytest.mark.slow
def test_readers_survive_generations_written_by_another_process(store, club):
    script = """
import graphtrans as gt
from dataclasses import replace
store = gt.Store()
graph = store.graph("club")
for i in range(1, 4):
    marked = replace(graph, node_attributes={"round": [i] * graph.n_nodes})
    store.import_graph("club", marked, replace=True)
"""

    def read(_):
        rounds = [0]
        while rounds[-1] < 3 and writer.poll() in (None, 0):
            found = store.neighbourhood("club", "G0")
            [seen] = {node.properties.get("round", 0) for node in (found.node, *found.neighbours)}
            assert len(found.neighbours) == 16
            rounds.append(seen)
            time.sleep(0.05)
        return rounds

    with python(script) as writer, ThreadPoolExecutor(3) as pool:
        for rounds in pool.map(read, range(3)):
            assert rounds == sorted(rounds) and rounds[-1] == 3


def test_a_reader_starts_again_if_its_generation_is_deleted(store, club, monkeypatch):
    newer = gt.Graph.from_edges(["ab"])
    load = generations._load_cache

    def replace_first(*found):
        monkeypatch.setattr(generations, "_load_cache", load)
        store.import_graph("club", newer, replace=True)
        return load(*found)

    monkeypatch.setattr(generations, "_load_cache", replace_first)
    assert_same_graph(store.graph("club"), newer)


def test_many_may_create_the_store_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        for attempt in range(5):
            homes = [tmp_path / str(attempt)] * 8
            assert list(pool.map(lambda home: gt.Store(home).graphs(), homes)) == [[]] * 8
