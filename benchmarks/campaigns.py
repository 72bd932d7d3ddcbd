"""The tests that each goal of a campaign takes on real data.

Its parts are error, find and recall.
"""

from functools import cache

import numpy as np
from scipy.sparse.csgraph import breadth_first_order
from scipy.stats import hypergeom

import graphtrans as gt
from benchmarks.common import DATA, kept, markdown_table, publish, real_graph, run_parts
from graphtrans.bounds.hold_out import hold_out_bound
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.settings import CampaignSettings
from graphtrans.core.labels import Labels
from graphtrans.inputs.features import read_features
from graphtrans.methods.auto import Auto
from graphtrans.methods.prediction import predict

BATCH, CAMPAIGNS = 25, 10
# Each target is a few points above the error that some hundreds of random labels give.
TUNED_ON = [
    ("cora", False, 0.25),
    ("cora", True, 0.2),
    ("polblogs", False, 0.17),
    ("airports-usa", False, 0.45),
]
UNSEEN = [
    ("citeseer", False, 0.45),
    ("pubmed", False, 0.3),
    ("yeast", False, 0.55),
]


@cache
def world(name, with_features=False):
    """Return a graph, each node's class (empty if it has none), and its features."""
    if name.startswith("review"):
        graph = gt.read_graph(DATA / name / "texts.tsv.gz")
        rows = (DATA / name / "labels.tsv").read_text().splitlines()[1:]
        classes = dict(row.split("\t")[:2] for row in rows)
        features = read_features(graph, None, text=["title", "abstract"])
    else:
        graph, classes = real_graph(name)
        features = read_features(graph, DATA / name / "features.npz") if with_features else None
    return graph, np.array([classes.get(node, "") for node in graph.names]), features


def begin(graph, truth, given, seed, features=None, **settings):
    """Start a campaign in memory, from the true classes of the ``given`` positions.

    Nodes whose class is empty are left out of the pool.
    """
    classed = np.flatnonzero(np.asarray(truth).astype(str) != "")
    pool = None if len(classed) == graph.n_nodes else [graph.names[node] for node in classed]
    labels = {graph.names[node]: str(truth[node]) for node in given}
    settings = CampaignSettings(seed, features=features and features.description, **settings)
    return Engine.begin(graph, settings, StartingPoint(labels, pool, features=features))


def run_tests(engine, truth, nodes):
    for node in nodes:
        engine.record(node, str(truth[node]))


def active_picks(engine, count):
    return engine.planner().next_picks(engine.learner, count)


def true_error(labelling, truth):
    wrong = np.array(labelling.classes)[labelling.codes] != truth
    return float(wrong[labelling.covered].mean())


def finish(engine, truth):
    """Test until the goal is certified."""
    while not engine.is_done():
        run_tests(engine, truth, engine.ask(BATCH))


def one_of_each(truth, order):
    return [order[truth[order] == label][0] for label in np.unique(truth[order])]


def random_start(graph, truth, rng):
    return rng.choice(np.flatnonzero(truth != ""), 100, replace=False)


def skewed_start(graph, truth, rng):
    """The first 90 nodes of one class, and one of each other."""
    classed = np.flatnonzero(truth != "")
    many = np.flatnonzero(truth == rng.choice(np.unique(truth[classed])))[:90]
    return np.union1d(many, one_of_each(truth, rng.permutation(classed)))


def clustered_start(graph, truth, rng):
    """The 90 nodes nearest to a random one, and one of each class."""
    classed = np.flatnonzero(truth != "")
    centre = rng.choice(classed[graph.in_largest_component[classed]])
    near = breadth_first_order(graph.adjacency, centre, return_predecessors=False)
    return np.union1d(near[truth[near] != ""][:90], one_of_each(truth, rng.permutation(classed)))


def uniform_tests(graph, truth, features, given, target, seed):
    """The fewest uniform labels, in steps of 30%, whose hold-out of a third meets the target.

    Looking at several sizes flatters this baseline, whose bound holds for one size only.
    """
    others = np.setdiff1d(np.flatnonzero(truth != ""), given)
    order, size = np.random.default_rng(seed).permutation(others), 150
    classes, codes = np.unique(truth, return_inverse=True)
    while size < len(order):
        held, trained = order[: size // 3], np.sort([*given, *order[size // 3 : size]])
        every = np.ones(len(trained), dtype=bool)
        labels = Labels(trained, codes[trained], tuple(classes), every, ~every)
        wrong = int((predict(default_method(features), graph, labels).codes != codes)[held].sum())
        if hold_out_bound(len(order) - size + len(held), len(held), wrong) <= target:
            return size
        size = round(1.3 * size)
    return len(order)


@cache
def default_method(features):
    return Auto().with_features(features) if features else Auto()


STARTS = {"random": random_start, "skewed": skewed_start, "clustered": clustered_start}


@kept
def tests_to_certify(name, with_features, target, start, seed):
    """Return the tests of a campaign, and those of a uniform sample from the same start."""
    graph, truth, features = world(name, with_features)
    given = STARTS[start](graph, truth, np.random.default_rng(seed))
    finish(
        engine := begin(graph, truth, given, seed, features, goal={"target_error": target}), truth
    )
    return engine.state.recorded, uniform_tests(graph, truth, features, given, target, seed)


def error():
    rows, missed = [], []
    for name, with_features, target in TUNED_ON + UNSEEN:
        case = name, with_features, target
        runs = np.array([[tests_to_certify(*case, s, seed) for seed in range(5)] for s in STARTS])
        cells = (f"{ours:,.0f} ({theirs:,.0f})" for ours, theirs in np.median(runs, axis=1))
        title = "† " * (case in UNSEEN) + name + ", with features" * with_features
        ratio = np.median(runs[..., 0] / runs[..., 1])
        rows.append([title, f"{target:.0%}", *cells, f"{ratio:.2f}"])
        missed += [title] * bool(ratio > 1.2)
    publish("goal-error", markdown_table(["graph", "target", *STARTS, "ratio"], rows))
    return missed


@kept
def hits_in_200_tests(seed):
    """Return those of a campaign, and those at the top of the first ranking."""
    graph, truth, _ = world("human-cancer")
    genes = np.flatnonzero(truth == "cancer")
    given = np.random.default_rng(seed).permutation(genes)[: len(genes) // 2]
    top = gt.rank(graph, [graph.names[node] for node in given], p_values=False).top(200)
    engine = begin(graph, truth, given, seed, goal={"find": "cancer"})
    for _ in range(200 // BATCH):
        run_tests(engine, truth, engine.ask(BATCH))
    found = engine.goal.recall(engine.state, engine.bounds()).new
    return found, sum(truth[graph.index[node]] == "cancer" for node in top)


def find():
    ours, theirs = np.array([hits_in_200_tests(seed) for seed in range(CAMPAIGNS)]).T
    publish(
        "goal-find",
        f"Its 200 tests find {ours.mean():.1f} of the others on average, and the top 200 of the "
        f"first ranking hold {theirs.mean():.1f}. The ranking won {np.sum(theirs > ours)} of the "
        f"{CAMPAIGNS} times.",
    )


def heuristic_stop(hits, size, found, target=0.9, delta=0.05):
    """Callaghan and Müller-Hansen's rule: treat each tail of the ranking as a uniform sample."""
    seen, lengths = np.cumsum(hits[::-1]), np.arange(1, len(hits) + 1)
    too_many = np.floor(found / target) + 1 - (found - seen)
    left = size - len(hits) + lengths
    possible = too_many <= left
    return not possible.all() or hypergeom.cdf(seen, left, too_many, lengths).min() < delta


@kept
def searched(name, seed):
    """Return the shares tested, and the true recalls, by the campaign and by the heuristic."""
    (graph, truth, features), label = world(name), "include"
    rng, hit = np.random.default_rng(seed), truth == label
    given = [node for kind in (hit, ~hit) for node in rng.choice(np.flatnonzero(kind), 3, False)]
    engine = begin(graph, truth, given, seed, features, goal={"find": label, "target_recall": 0.9})
    finish(engine, truth)
    known = engine.state.known >= 0
    ours = engine.state.recorded / len(truth), hit[known].sum() / hit.sum()
    learner, engine = engine.learner, begin(graph, truth, given, seed, goal={"find": label})
    order = []
    while not order or not heuristic_stop(hit[order], len(truth) - 6, 3 + hit[order].sum()):
        order += engine.planner().next_picks(learner, BATCH).tolist()
        run_tests(engine, truth, order[-BATCH:])
    return [*ours, len(order) / len(truth), (3 + hit[order].sum()) / hit.sum()]


def recall():
    rows = []
    for name in ("review-depression", "review-nudging"):
        runs = np.array([searched(name, seed) for seed in range(CAMPAIGNS)]).T
        cells = (f"{read.mean():.0%} ({found.min():.1%})" for read, found in (runs[:2], runs[2:]))
        rows.append([name, *cells])
    publish("goal-recall", markdown_table(["review", "certified", "their rule"], rows))


if __name__ == "__main__":
    run_parts(error, find, recall)
