"""How well `rank` finds hidden members of a set. Its parts are lists and scores."""

import gzip
from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import graphtrans as gt
from benchmarks.common import DATA, kept, markdown_table, publish, real_graph, run_parts

GENES = DATA.parent / "genes"
REACTOME = GENES / "reactome.gmt.gz"
SCORES = DATA / "scores-bladder" / "scores.tsv"
HALLMARK = DATA.parent / "formats" / "h.all.v7.0.symbols.gmt"


def real_sets(name):
    sets = defaultdict(list)
    for row in (DATA / name / "labels.tsv").read_text().splitlines()[1:]:
        node, label = row.split("\t")
        sets[label].append(node)
    sets.pop("other", None)
    return real_graph(name)[0], dict(sets)


def gene_sets(graph, path, least=30, most=300):
    """Return the sets of a GMT file that have so many members in the graph."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    sets = {row[0]: sorted({n for n in row[2:] if n in graph.index}) for row in rows}
    return {name: nodes for name, nodes in sets.items() if least <= len(nodes) <= most}


def by_name(graph, values):
    return dict(zip(graph.names, values.tolist(), strict=True))


def every(step, sets):
    return dict(list(sets.items())[::step])


def yeast_string():
    """STRING's whole physical network, with its weights, under the names of the yeast classes."""
    edges = pd.read_csv(GENES / "4932.protein.physical.links.v12.0.txt.gz", sep=" ")
    ends = (edges[title].str.removeprefix("4932.") for title in ("protein1", "protein2"))
    graph = gt.Graph.from_edges(zip(*ends, edges.combined_score, strict=True))
    sets = real_sets("yeast")[1]
    return graph, {name: [n for n in nodes if n in graph.index] for name, nodes in sets.items()}


def split_precisions(graph, members, seed, given=None):
    """Hide a third of the members, or all but so many; return each ranker's average precision."""
    members = np.random.default_rng(seed).permutation(members).tolist()
    known = members[len(members) // 3 :] if given is None else members[:given]
    y, truth = np.isin(graph.names, known), np.isin(graph.names, members)
    rows = graph.adjacency / graph.adjacency.data.max()
    rankers = [
        gt.rank(graph, known, p_values=False).scores,
        LogisticRegression(max_iter=1000).fit(rows, y).decision_function(rows),
        gt.diffuse(graph, y, alpha=0.5),
        graph.adjacency @ y,
        graph.degrees,
    ]
    return [average_precision_score(truth[~y], scores[~y]) for scores in rankers]


@cache
def collections():
    """For each title: a graph, its sets, and the number of splits of each."""
    graph, drivers = real_sets("human-cancer")
    found = {
        "human-cancer, Reactome": (graph, every(4, gene_sets(graph, REACTOME)), 1),
        "human-cancer, hallmark": (graph, gene_sets(graph, HALLMARK), 1),
        "human-cancer, cancer genes": (graph, drivers, 10),
    }
    for name in ("human-huri", "human-pathnet"):
        other = gt.read_graph(DATA / name / "edges.tsv.gz")
        present = {"cancer": [node for node in drivers["cancer"] if node in other.index]}
        found[f"† {name}, Reactome"] = other, every(16, gene_sets(other, REACTOME)), 1
        found[f"† {name}, cancer genes"] = other, present, 10
    found["† yeast"] = *real_sets("yeast"), 3
    found["† yeast, on STRING's network"] = *yeast_string(), 3
    return found


@kept
def precisions(title):
    graph, sets, splits = collections()[title]
    cases = enumerate(members for members in sets.values() for _ in range(splits))
    return np.mean([split_precisions(graph, members, seed) for seed, members in cases], axis=0)


def lists():
    found = {title: precisions(title) for title in collections()}
    rows = [[title, *(f"{value:.3f}" for value in values[:3])] for title, values in found.items()]
    header = ["network and sets", "`rank`", "GenePlexus's model", "diffusion"]
    publish("ranking-lists", markdown_table(header, rows))
    behind = [title for title, (own, _, *baselines) in found.items() if own < max(baselines)]
    return behind + ["0.69 on Reactome"] * (float(rows[0][1]) < 0.69)


@kept
def from_scores(source):
    """Return the average precision of `rank`, and of the scores as they are."""
    (graph, sets), rng, found = real_sets("human-cancer"), np.random.default_rng(2000), []
    for _ in range(10 if "generated" in source else 1):
        members = sets["cancer"]
        if source.endswith("random genes"):
            members = rng.choice(graph.names, len(members), replace=False)
        real, options = np.isin(graph.names, members), {"scores": SCORES, "score_column": source}
        if "generated" in source:
            options = {"scores": by_name(graph, rng.normal(size=graph.n_nodes) + real)}
        ranking = gt.rank(graph, p_values=False, **options)
        read = ranking.evidence.scores
        raw = (
            options["scores"].values()
            if "generated" in source
            else np.bincount(read.nodes, read.strengths, graph.n_nodes)
        )
        found.append([average_precision_score(real, list(one)) for one in (ranking.scores, raw)])
    return np.mean(found, axis=0)


def scores():
    sources = "mutation_frequency", "expression_change", "generated", "generated, on random genes"
    found = {source: from_scores(source) for source in sources}
    rows = [
        [source.replace("_", " "), *(f"{v:.3f}" for v in values)]
        for source, values in found.items()
    ]
    publish("ranking-scores", markdown_table(["scores", "`rank`", "the scores alone"], rows))
    return ["a gain on generated scores"] * (found["generated"][0] < 1.1 * found["generated"][1])


if __name__ == "__main__":
    run_parts(lists, scores)
