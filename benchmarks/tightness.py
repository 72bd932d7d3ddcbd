"""How far the certificates lie above the true error on real graphs."""

import numpy as np

import graphtrans as gt
from benchmarks.common import (
    DATA,
    draw_labels,
    kept,
    markdown_table,
    publish,
    real_graph,
    require,
    true_error,
)

# For a graph, a share of labels and the use of features: the largest two bounds that pass.
TARGETS = {
    ("cora", 0.2, False): (0.320, 0.284),
    ("cora", 0.2, True): (0.218, 0.2),
    ("citeseer", 0.2, False): (0.542, 0.470),
    ("pubmed", 0.05, False): (0.311, 0.274),
    ("pubmed", 0.2, False): (0.252, 0.222),
    ("pubmed", 0.2, True): (0.186, 0.155),
    ("amazon-photo", 0.2, True): (0.110, 0.08),
    ("human-cancer", 0.1, False): (0.085, 0.088),
    ("airports-usa", 0.05, False): (1, 1),
}
DRAWS = 10


@kept
def errors(name, share, with_features):
    """Return the number of labels, and the mean error and bound without and with a hold-out."""
    graph, truth = real_graph(name)
    features = gt.read_features(graph, DATA / name / "features.npz") if with_features else None
    options, figures = {"features": features, "sample": "random", "pool": list(truth)}, []
    for seed in range(DRAWS):
        labels = draw_labels(graph, truth, share, seed)
        for hold_out in (None, 1 / 3):
            result = gt.label(graph, labels, hold_out=hold_out, seed=0, **options)
            bound = result.certificate.max_error if result.certificate else 1.0
            figures += [true_error(result.labels, truth, labels), bound]
    return [len(labels), *np.reshape(figures, (-1, 4)).mean(axis=0)]


def main():
    rows, missed = [], []
    for (name, share, with_features), most in TARGETS.items():
        count, *figures = errors(name, share, with_features)
        title = name + ", with features" * with_features
        cells = (f"{bound:.1%} ({true:.1%})" for true, bound in (figures[:2], figures[2:]))
        rows.append([title, f"{count:,}", *cells])
        missed += [f"{title}, {share:.0%}"] * bool(np.greater(figures[1::2], most).any())
    publish("tightness", markdown_table(["graph", "labels", "all train", "a third held out"], rows))
    require(missed)


if __name__ == "__main__":
    main()
