"""How long a search of 20,000 abstracts keeps its user waiting."""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

import graphtrans as gt
from benchmarks.common import DATA, publish, require, run_measured
from tests.service.running import LocalServer

RECORDS, EARLIER_ANSWERS, ANSWERS, READING_SECONDS = 20_000, 500, 60, 0.5
RUN = 3
MOST_SECONDS_TO_START, MOST_TIMES_INFO, MOST_MILLISECONDS = 8, 1.3, 50


def write_records(folder):
    """Make records from runs of words in real ones of one class, and return their classes."""
    parts = []
    for review in (DATA / "review-depression", DATA / "review-nudging"):
        texts = pd.read_csv(review / "texts.tsv.gz", sep="\t", keep_default_na=False)
        labels = pd.read_csv(review / "labels.tsv", sep="\t", index_col=0).iloc[:, 0]
        parts.append(texts.assign(label=texts.node.map(labels)))
    rng, real = np.random.default_rng(0), pd.concat(parts)
    table = real[["label"]].sample(RECORDS, replace=True, random_state=0, ignore_index=True)
    for label, own in real.groupby("label"):
        rows = table.label == label
        for column in ("title", "abstract"):
            words = np.array(" ".join(own[column]).split(), dtype=object)
            starts = rng.integers(
                len(words) - RUN, size=(rows.sum(), len(words) // len(own) // RUN)
            )
            runs = words[starts[:, :, None] + np.arange(RUN)].reshape(len(starts), -1)
            table.loc[rows, column] = [" ".join(text) for text in runs]
    table["node"] = [f"R{number}" for number in range(RECORDS)]
    table[["node", "title", "abstract"]].to_csv(folder / "records.tsv", sep="\t", index=False)
    given = table.groupby("label").head(3)[["node", "label"]]
    given.to_csv(folder / "labels.tsv", sep="\t", index=False)
    return dict(zip(table.node, table.label, strict=True))


def command(*words):
    return run_measured(sys.executable, "-m", "graphtrans", *words, cpu=True)[0]


def start(folder, truth):
    """Start a search and take it some way. Returns it, and the CPU seconds of the start."""
    seconds = command(
        *("campaign", "new", "search", folder / "records.tsv", "--labels", folder / "labels.tsv"),
        *("--find", "include", "--target-recall", "0.9"),
    )
    campaign = gt.Campaign("search")
    for _ in range(EARLIER_ANSWERS // 100):
        campaign.tell_many({node: truth[node] for node in campaign.ask(100).nodes})
    return campaign, seconds


def commands(campaign, truth, started):
    runs = [
        (
            command("info", f"db:{campaign.graph_name}"),
            command("campaign", "status", "search"),
            command("campaign", "record", "search", node, truth[node]),
        )
        for node in campaign.ask(5).nodes
    ]
    info, status, record = np.median(runs, axis=0)
    publish(
        "waiting-commands",
        f"`campaign new` takes {started:.1f} CPU seconds. Later, `campaign status` takes "
        f"{status:.1f} and `campaign record` {record:.1f}, where `info` takes {info:.1f}.",
    )
    print(f"These are {status / info:.2f} and {record / info:.2f} times as long.")
    missed = ["campaign new"] * (started > MOST_SECONDS_TO_START)
    return missed + ["status or record"] * bool(max(status, record) > MOST_TIMES_INFO * info)


def answers(campaign, truth):
    names, times = campaign.graph.names, []
    with (
        LocalServer(os.environ["GRAPHTRANS_HOME"]) as server,
        httpx.Client(
            base_url=server.url, follow_redirects=True, timeout=None, trust_env=False
        ) as tab,
    ):
        tab.get("/campaigns/search/test")
        page = tab.post("/campaigns/search/draw", data={"then": "test"})
        for _ in range(ANSWERS):
            position = int(re.findall(r'name="position" value="(\d+)"', page.text)[-1])
            answer = {"position": position, "outcome": truth[names[position]]}
            time.sleep(READING_SECONDS)
            before = time.perf_counter()
            page = tab.post("/campaigns/search/test", data=answer).raise_for_status()
            times.append(1000 * (time.perf_counter() - before))
    median, slow = np.percentile(times, [50, 95])
    publish(
        "waiting-answers",
        f"In the browser, the next record arrives {median:.0f} ms after an answer in the median, "
        f"and within {slow:.0f} ms in 19 cases of 20.",
    )
    return ["an answer"] * bool(median > MOST_MILLISECONDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["GRAPHTRANS_HOME"] = str((folder := Path(name)) / "store")
        truth = write_records(folder)
        campaign, started = start(folder, truth)
        require(commands(campaign, truth, started) + answers(campaign, truth))
