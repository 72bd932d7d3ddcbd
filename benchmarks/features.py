"""The default method with features: on published splits, and on texts with no edges.

Its parts are published and records.
"""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score

import graphtrans as gt
from benchmarks.common import (
    DATA,
    draw_labels,
    kept,
    markdown_table,
    publish,
    real_graph,
    run_parts,
)

# As published, on the same test nodes: the best classic network of Luo, Shi and Wu (2024), after a
# search for each graph; for tolokers, the best of Platonov et al. (2023). The networks train on
# the training labels and are selected on the validation labels, whereas we learn from both.
ACCURACY = {
    "amazon-photo": 96.8,
    "amazon-computers": 94.1,
    "coauthor-cs": 96.4,
    "chameleon-filtered": 46.3,
}
AUC = {"tolokers": 83.8, "minesweeper": 97.9}
# The GCN of Kipf and Welling (2017), and for Pubmed the tuned one.
PLANETOID = {"cora": 81.5, "citeseer": 70.3, "pubmed": 81.1}
TARGETS = {
    "mean of these": 83.4,
    "tolokers": 86,
    "minesweeper": 94,
    "cora": 82.7,
    "citeseer": 72.2,
    "pubmed": 78,
}
MOST_AUC_SPLITS = 3


def splits(name, graph):
    """Yield the masks of the nodes to learn from, and of those to test on."""
    if name in PLANETOID:
        parts = dict(map(str.split, (DATA / name / "split.tsv").read_text().splitlines()))
        yield [np.array([parts.get(n) == part for n in graph.names]) for part in ("train", "test")]
    else:
        masks = np.load(DATA / name / "splits.npz")
        both = zip(masks["train"] | masks["val"], masks["test"], strict=True)
        yield from list(both)[: MOST_AUC_SPLITS if name in AUC else None]


@kept
def published_score(name):
    graph, truth = real_graph(name)
    features, runs = gt.read_features(graph, DATA / name / "features.npz"), []
    true = np.array([truth.get(node) for node in graph.names])
    # Planetoid's training labels are 20 of each class, and so no uniform sample.
    sample = "curated" if name in PLANETOID else None
    for train, test in splits(name, graph):
        given = {graph.names[node]: true[node] for node in np.flatnonzero(train)}
        result = gt.label(graph, given, features=features, sample=sample)
        if name in AUC:
            score = roc_auc_score(
                true[test] == result.classes[1], result.prediction.shares[test, 1]
            )
        else:
            score = np.mean(np.array(result.classes)[result.prediction.codes[test]] == true[test])
        runs.append(100 * score)
    return np.mean(runs)


def published():
    theirs = ACCURACY | {"mean of these": round(np.mean([*ACCURACY.values()]), 1)} | AUC | PLANETOID
    ours = {name: published_score(name) for name in ACCURACY | AUC | PLANETOID}
    ours["mean of these"] = np.mean([ours[name] for name in ACCURACY])
    rows = [[n + ", AUC" * (n in AUC), f"{ours[n]:.1f}", score] for n, score in theirs.items()]
    publish("splits", markdown_table(["graph", "`auto`", "neural network"], rows))
    return [
        f"{name}: {ours[name]:.1f}" for name, least in TARGETS.items() if ours[name] < least - 1e-9
    ]


@kept
def record_errors(name):
    """Return our error on titles and abstracts, and that of a logistic regression."""
    files = (DATA / name / file for file in ("texts.tsv.gz", "labels.tsv"))
    table = pd.merge(*(pd.read_csv(f, sep="\t", dtype=str, keep_default_na=False) for f in files))
    graph, truth = gt.Graph.from_edges([], table.node), dict(table[["node", "label"]].values)
    features, true = gt.read_features(graph, table.drop(columns="label")), table.label.to_numpy(str)
    words = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True)
    words, runs = words.fit_transform(table.title + " " + table.abstract), []
    for seed in range(5):
        given = draw_labels(graph, truth, 0.2, seed)
        known = table.node.isin(given).to_numpy()
        ours = gt.label(graph, given, features=features, sample="curated").labels
        peer = LogisticRegressionCV(Cs=[1, 10, 100, 1000], cv=3, scoring="neg_log_loss")
        said = (
            table.node.map(ours).to_numpy(str),
            peer.fit(words[known], true[known]).predict(words),
        )
        runs.append([np.mean(one[~known] != true[~known]) for one in said])
    return np.mean(runs, axis=0)


def records():
    names = "review-depression", "review-nudging", "cora-text"
    rows = [[name, *(f"{error:.1%}" for error in record_errors(name))] for name in names]
    publish("records", markdown_table(["records", "our error", "logistic regression"], rows))


if __name__ == "__main__":
    run_parts(published, records)
