"""How often each 95% guarantee is false, beside a control: a bound that is too small on purpose."""

from functools import cache

import numpy as np
from scipy.stats import binom

import graphtrans as gt
from benchmarks import additions, misuse, second_look
from benchmarks.common import (
    draw_labels,
    generated_graph,
    kept,
    markdown_table,
    publish,
    real_graph,
    require,
    true_error,
)

RUNS = 200


@cache
def population(name):
    if name == "cora":
        return real_graph(name)
    graph = real_graph("cora")[0]
    flips = np.random.default_rng(0).integers(2, size=graph.n_nodes).tolist()
    return graph, dict(zip(graph.names, flips, strict=True))


@cache
@kept
def label_slacks(name, seed):
    """By how much the bound, the rough range and the classes' shares are on the safe side."""
    graph, truth = population(name)
    given = draw_labels(graph, truth, 0.2, seed)
    result = gt.label(graph, given, sample="random", seed=0)
    if result.certificate is None:
        return [None] * 3
    error, (least, most) = true_error(result.labels, truth, given), result.error_range
    real = np.unique(list(truth.values()), return_counts=True)[1] / len(truth)
    _, low, high = np.transpose(list(result.shares().classes.values()))
    of_shares = np.minimum(real - low, high - real).min()
    return result.certificate.max_error - error, min(error - least, most - error), of_shares


@cache
@kept
def held_out_slacks(seed):
    """The least slack among the bounds on the error, on each class, and on each short list."""
    graph, truth = population("cora")
    given = draw_labels(graph, truth, 0.2, seed)
    result = gt.label(graph, given, sample="random", seed=0, per_class=True)
    if result.certificate is None:
        return [None] * 3
    true = np.array([result.classes.index(truth[name]) for name in graph.names])
    nodes, said, of_classes = result.sample.covered, result.prediction.codes, []
    for code, figures in enumerate(result.per_class().classes):
        if figures.certificate:
            members = true[nodes] == code
            sizes = [figures.predicted, members.sum(), (figures.predicted + members.sum()) / 2]
            found = np.sum(members & (said[nodes] == code)) / np.maximum(sizes, 1)
            of_classes += list(found - list(figures.bounds().values()))
    listed, error = result.short_list(top=1), np.mean((said != true)[nodes])
    of_lists = list_slack(listed.curve, (said == true)[listed.ranking])
    return result.certificate.max_error - error, min(of_classes, default=None), of_lists


def list_slack(curve, right):
    hits = np.cumsum(right)
    return curve and min((hits[s.nodes - 1] - s.right) / s.nodes for s in curve.steps if s.nodes)


@kept
def rank_slack(seed):
    graph, classes = generated_graph(2000, 8000, classes=20)
    drawn, positive = np.random.default_rng(seed).choice(2000, 600, replace=False), classes < 6
    labels = {graph.names[node]: "yes" if positive[node] else "no" for node in drawn}
    ranking = gt.rank(graph, labels, sample="random", p_values=False, seed=0)
    return list_slack(ranking.curve, positive[ranking.order])


SAMPLES = {
    "`label`: the error": lambda seed: label_slacks("cora", seed)[0],
    "its rough range, which is no guarantee": lambda seed: label_slacks("cora", seed)[1],
    "every class's share": lambda seed: label_slacks("cora", seed)[2],
    "the error, with coin flips for classes": lambda seed: label_slacks("noise", seed)[0],
    "with a hold-out: the error": lambda seed: held_out_slacks(seed)[0],
    "every class's precision, recall and F1": lambda seed: held_out_slacks(seed)[1],
    "every short list": lambda seed: held_out_slacks(seed)[2],
    "`rank`: every length of list": rank_slack,
}
# Each campaign says what went wrong in it, and has the name of its control.
CAMPAIGNS = {
    "a campaign without a goal": (misuse.without_a_goal, "peeking"),
    "a target error": (lambda seed: misuse.with_a_goal("Target error", seed), "peeking"),
    "finding a class": (lambda seed: misuse.with_a_goal("Find a class", seed), "peeking"),
    "a target recall": (lambda seed: misuse.with_a_goal("Target recall", seed), "peeking"),
    "a second look": (
        lambda seed: second_look.checked(
            [*second_look.SETTINGS.values()][seed % 2], second_look.PLACES[seed // 2 % 2], seed
        ),
        "bold",
    ),
    "new nodes": (
        lambda seed: additions.checked([*additions.GOALS.values()][seed % 2], seed),
        "bold",
    ),
}


@kept
def campaign_faults(title, seed):
    run, control = CAMPAIGNS[title]
    seen = run(seed)
    return bool(seen & {"ever", "stopped"}), control in seen


def main():
    rows = []
    for title, slack in SAMPLES.items():
        slacks = np.array([one for seed in range(RUNS) if (one := slack(seed)) is not None])
        rows.append([title, np.sum(slacks < -1e-12), np.sum(slacks < slacks.mean() / 2)])
    for title in CAMPAIGNS:
        rows.append(
            [title, *np.sum([campaign_faults(title, seed) for seed in range(RUNS)], axis=0)]
        )
    publish("coverage", markdown_table([f"of {RUNS} runs", "false", "control"], rows))
    # An exact bound is false in nearly 5% of the runs, and so by chance in more.
    require([title for title, false, _ in rows if binom.sf(false - 1, RUNS, 0.05) < 0.01])


if __name__ == "__main__":
    main()
