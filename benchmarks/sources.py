"""Opening string:human for the first and the second time, from a server on this machine.

The files of names are real. The links and the aliases are generated, at the real ones' sizes.
"""

import functools
import gzip
import os
import shutil
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.common import DATA, publish, require, run_measured

GENES = DATA.parent / "genes"
LINKS, ALIASES = (f"9606.protein.{kind}.v12.0.txt.gz" for kind in ("links", "aliases"))
INFO, HGNC = "9606.protein.info.v12.0.txt.gz", "hgnc_complete_set.txt.gz"
ROWS, MEDIUM, HIGH = 13_715_404, 1_858_944, 473_860
"""The real file's rows: all, and those that score at least 400 and 700."""
OPEN = """
import sys, graphtrans as gt
from graphtrans.inputs.node_lists import as_nodes
as_nodes(gt.read_graph("string:human", min_score=float(sys.argv[1])), sys.argv[2])
"""
PANDAS_READ = """
import sys, pandas as pd
table = pd.read_csv(sys.argv[1], sep=" ", dtype=dict.fromkeys([0, 1], str))
pd.factorize(pd.concat([table.iloc[:, 0], table.iloc[:, 1]]))
"""
# For each protein: a source, the form of its aliases, and how many. They add up to 3.9 million.
FILLING = (
    ("Ensembl_transcript", "ENST{:011}", 8),
    ("Ensembl_translation", "ENSP9{:010}", 6),
    ("UniProt_AC", "A0A{:07}", 10),
    ("Ensembl_UniProt", "A0A{:07}", 10),
    ("Ensembl_RefSeq", "XM_{:09}.1", 14),
    ("Ensembl_RefSeq_short", "XM_{:09}", 14),
    ("Ensembl_protein_id", "AAA{:06}.1", 40),
    ("Ensembl_EMBL", "AK{:06}", 30),
    ("Ensembl_PDB", "{:X}", 25),
    ("Ensembl_Reactome_gene", "R-HSA-{}", 25),
    ("UniProt_DE_RecName_Full", "A protein of the family {}", 12),
)


def write_links(path, proteins):
    """Write each pair both ways, sorted by the first protein, with the real shares of scores."""
    rng, pairs = np.random.default_rng(0), ROWS // 2
    first, second = rng.integers(len(proteins), size=(2, pairs), dtype=np.int32)
    shares = np.array([ROWS - MEDIUM, MEDIUM - HIGH, HIGH]) / ROWS
    band, ends = rng.choice(3, pairs, p=shares), np.array([150, 400, 700, 1000])
    scores = np.tile(rng.integers(ends[band], ends[band + 1]), 2)
    sources, targets = np.concatenate([first, second]), np.concatenate([second, first])
    order, names = np.argsort(sources, kind="stable"), pa.array(proteins)
    columns = names.take(sources[order]), names.take(targets[order]), scores[order]
    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    with gzip.open(path, "wb", 1) as file:
        file.write(b"protein1 protein2 combined_score\n")
        csv.write_csv(pa.table(list(columns), names=list("abc")), file, options)


def write_aliases(path, info):
    hgnc = pd.read_csv(GENES / HGNC, sep="\t", dtype=str).set_index("symbol")
    ids = dict(zip(hgnc.index, hgnc.entrez_id.fillna("0"), strict=True))
    with gzip.open(path, "wt", 1) as file:
        file.write("#string_protein_id\talias\tsource\n")
        for n, (protein, symbol) in enumerate(zip(info.iloc[:, 0], info.iloc[:, 1], strict=True)):
            rows = [(protein, "Ensembl_STRING"), (symbol, "Ensembl_HGNC_symbol")]
            rows += [(ids[symbol], "Ensembl_HGNC_entrez_id")] if symbol in ids else []
            for source, form, count in FILLING:
                rows += [(form.format(n * count + i), source) for i in range(count)]
            file.writelines(f"{protein}\t{alias}\t{source}\n" for alias, source in rows)


def write_mirror(folder):
    info = pd.read_csv(GENES / INFO, sep="\t", dtype=str)
    write_links(folder / LINKS, info.iloc[:, 0].tolist())
    write_aliases(folder / ALIASES, info)
    for name in (INFO, HGNC):
        shutil.copyfile(GENES / name, folder / name)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *details):
        pass


def main():
    with tempfile.TemporaryDirectory() as temporary:
        write_mirror(folder := Path(temporary))
        handler = functools.partial(Quiet, directory=folder)
        os.environ["GRAPHTRANS_CACHE"] = str(folder / "cache")

        def measure(code, *arguments):
            return run_measured(sys.executable, "-c", code, *arguments, cpu=True)

        genes = GENES / "dna-repair.txt"
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            os.environ["GRAPHTRANS_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            first = measure(OPEN, 400, genes)
            server.shutdown()
        again, peer = measure(OPEN, 400, genes), measure(PANDAS_READ, folder / LINKS)
    publish(
        "sources",
        f"The first use takes {first[0]:.0f} CPU seconds and {first[1]:.1f} GB, and each later one "
        f"{again[0]:.1f} s. pandas takes {peer[0]:.0f} s and {peer[1]:.1f} GB for the links alone.",
    )
    require(["a minute or 2 GB"] * (first[0] > 60 or first[1] > 2))


if __name__ == "__main__":
    main()
