"""The service under load.

32 clients read and record on loopback, first with no job and then while a large one runs. The last
round ends in kill -9, and a restarted server must hold every record that was acknowledged.
"""

import csv
import http.client
import json
import random
import sys
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import graphtrans as gt
from benchmarks.common import generated_graph, markdown_table, publish
from tests.service.running import Server, wait_for

CLIENTS, SECONDS = 32, 20
SMALL, LARGE = (20_000, 200_000), (1_000_000, 10_000_000)
PACES = {"a request a second": 1.0, "without pause": 0.0}
RECORD_SHARE, MOST_SLOWDOWN = 0.2, 3


@dataclass
class Round:
    """What the clients saw."""

    campaign: str
    reads: list = field(default_factory=list)
    acknowledged: dict = field(default_factory=dict)
    errors: list = field(default_factory=list)


def stored(store, name, size, share):
    """Store a generated graph, and return every node's class and a uniform share of them."""
    graph, classes = generated_graph(*size)
    store.import_graph(name, graph)
    truth = {str(node): f"c{code}" for node, code in enumerate(classes.tolist())}
    drawn = random.Random(0).sample(list(truth), round(share * len(truth)))
    return truth, {node: truth[node] for node in drawn}


def read_paths(campaign, job, node):
    return [
        "/graphs/small",
        f"/graphs/small/nodes?q={node}",
        f"/graphs/small/neighbourhood?node={node}",
        f"/jobs/{job}",
        f"/jobs/{job}/predictions?q={node[:2]}&sort=-score",
        f"/campaigns/{campaign}",
    ]


def load(server, campaign, job, truth, pause, *, kill=False):
    """Run the clients for the set time; with ``kill``, until the server dies under them."""
    audits = deque(
        server.api.post(f"/campaigns/{campaign}/draws", json={"n": 10_000}).json()["nodes"]
    )
    for path in read_paths(campaign, job, "1"):
        server.api.get(path).raise_for_status()
    seen, over = Round(campaign), threading.Event()

    def client(seed):
        rng = random.Random(seed)
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
        while not over.wait(rng.uniform(0, 2 * pause)):
            if recording := rng.random() < RECORD_SHARE:
                node = audits.popleft()
                body = json.dumps({"node": node, "label": truth[node]})
                request = "POST", f"/api/v1/campaigns/{campaign}/records", body
            else:
                paths = read_paths(campaign, job, str(rng.randrange(len(truth))))
                request = "GET", f"/api/v1{rng.choice(paths)}", None
            began = time.perf_counter()
            try:
                connection.request(*request, {"Content-Type": "application/json"})
                reply = connection.getresponse()
                text = reply.read()
            except (OSError, http.client.HTTPException) as error:
                if not (kill and over.is_set()):
                    seen.errors.append(f"{request[1]}: {error!r}")
                connection.close()
                continue
            if not recording:
                seen.reads.append(time.perf_counter() - began)
            if reply.status != 200:
                seen.errors.append(f"{request[1]}: {text[:200]}")
            elif recording:
                seen.acknowledged[node] = truth[node]
        connection.close()

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, seed) for seed in range(CLIENTS)]
        time.sleep(SECONDS)
        over.set()
        if kill:
            server.stop(kill=True)
    for finished in clients:
        finished.result()
    return seen


def lost(server, seen):
    """Count the acknowledged records that the server does not hold with their label."""
    text = server.api.get(f"/campaigns/{seen.campaign}/labels").text
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    known = {row["node"]: row["label"] for row in rows if row["source"] in ("given", "recorded")}
    return sum(known.get(node) != label for node, label in seen.acknowledged.items())


def start_large_jobs(server, labels):
    """Queue enough work to outlast a round, and wait until the first job is under way."""
    jobs = [
        server.submit(kind="label", graph="large", labels=labels, sample="random", seed=seed)
        for seed in range(6)
    ]
    wait_for(lambda: server.job(jobs[0])["message"] not in (None, "Starting"), "the large job")
    return jobs


def measure(home):
    store = gt.Store(home)
    truth, labels = stored(store, "small", SMALL, 0.05)
    large_labels = stored(store, "large", LARGE, 0.02)[1]
    rounds = {}
    with Server(home) as server:
        job = server.run(kind="label", graph="small", labels=labels, sample="random")["id"]
        for pace, pause in PACES.items():
            for busy in (False, True):
                name, kill = f"round-{len(rounds)}", busy and not pause
                start = {"name": name, "graph": "small", "labels": labels, "seed": 0}
                server.api.post("/campaigns", json=start).raise_for_status()
                large = start_large_jobs(server, large_labels) if busy else []
                rounds[pace, busy] = load(server, name, job, truth, pause, kill=kill)
                if kill:
                    server.start()
                statuses = [server.job(one)["status"] for one in large]
                assert "failed" not in statuses, "a large job failed"
                assert statuses[-1:] != ["succeeded"], "the large jobs ended before the round"
                for one in reversed(large):
                    server.api.delete(f"/jobs/{one}").raise_for_status()
        return rounds, {key: lost(server, seen) for key, seen in rounds.items()}


def milliseconds(seconds, share):
    return 1000 * float(np.quantile(seconds, share))


def main():
    with tempfile.TemporaryDirectory() as folder:
        rounds, missing = measure(Path(folder) / "home")
    slow = {key: milliseconds(seen.reads, 0.95) for key, seen in rounds.items()}
    slowdowns = [slow[pace, True] / slow[pace, False] for pace in PACES]
    rows = [[pace, *(f"{slow[pace, busy]:,.0f} ms" for busy in (False, True))] for pace in PACES]
    publish("service", markdown_table(["each client", "no job", "a large job running"], rows))
    if errors := [error for seen in rounds.values() for error in seen.errors]:
        sys.exit(f"{len(errors):,} errors, such as {errors[0]}")
    if any(missing.values()) or max(slowdowns) > MOST_SLOWDOWN:
        sys.exit(f"a record was lost, or reads were over {MOST_SLOWDOWN} times slower")


if __name__ == "__main__":
    main()
