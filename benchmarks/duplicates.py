"""Merging duplicates, beside bib-dedupe."""

import gzip
import tempfile
import time
from pathlib import Path

import pandas as pd
import rispy
from bib_dedupe.bib_dedupe import block, cluster, match, prep

import graphtrans as gt
from benchmarks.common import DATA, markdown_table, publish, require
from tests.loaders.searches import known_duplicates, ris, scores, scores_of_groups, search

SETS = ("diabetes", "cytology", "haematology")
SIZE, PEER_SIZE = 50_000, 5_000
PEER_FIELDS = {"title": "title", "year": "year", "journal": "secondary_title", "volume": "volume"}
PEER_FIELDS |= {"pages": "start_page", "doi": "doi", "number": "number", "abstract": "abstract"}


def ours(path, work_of):
    start = time.process_time()
    found = gt.records(path)
    seconds = time.process_time() - start
    return *scores(found.graph, work_of), seconds


def peer(text, work_of):
    """bib-dedupe with its defaults, in one process, from the text of the same file."""
    start, quiet = time.process_time(), {"verbosity_level": 0, "cpu": 1}
    table = pd.DataFrame(
        {"ID": one["id"], "ENTRYTYPE": "article", "author": " and ".join(one.get("authors", ()))}
        | {title: one.get(own, "") for title, own in PEER_FIELDS.items()}
        for one in rispy.loads(text)
    )
    groups = cluster(match(block(prep(table, **quiet), **quiet), **quiet))
    return *scores_of_groups(groups, work_of), time.process_time() - start


def cell(lost, share, seconds):
    return f"{lost} lost, {share:.1%}, {seconds:.1f} s"


def main():
    rows, missed, shares = [], [], []
    gt.records(DATA / "dedup-haematology" / "records.ris.gz")  # so that no import is timed
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: DATA / f"dedup-{name}" / "records.ris.gz" for name in SETS}
        truths = {name: known_duplicates(path.parent) for name, path in paths.items()}
        for size in (PEER_SIZE, SIZE):
            records, paths[size] = search(size), Path(folder, f"{size}.ris.gz")
            paths[size].write_bytes(gzip.compress(ris(records).encode(), 1))
            truths[size] = {record["id"]: record["work"] for record in records}
        for name, path in paths.items():
            own, text = ours(path, truths[name]), gzip.decompress(path.read_bytes()).decode()
            theirs = "not run" if name == SIZE else cell(*peer(text, truths[name]))
            title = name if name in SETS else "generated"
            rows.append((title, f"{len(truths[name]):,}", cell(*own), theirs))
            missed += [f"{name}: {cell(*own)}"] * (own[0] > 1 or own[2] >= 60)
            shares += [own[1]] * (name in SETS)
    publish("duplicates", markdown_table(("search", "records", "graphtrans", "bib-dedupe"), rows))
    require(missed + ["93% of the pairs"] * (sum(shares) / len(shares) < 0.93))


if __name__ == "__main__":
    main()
