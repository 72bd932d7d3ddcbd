"""Searches whose testers miss hits: the readings that a second look takes, and its check."""

from dataclasses import replace
from functools import cache
from itertools import cycle, product

import numpy as np

from benchmarks.campaigns import world
from benchmarks.common import kept, markdown_table, publish
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.picking import likeliest
from graphtrans.campaigns.settings import CampaignSettings
from graphtrans.core.graph import Graph
from graphtrans.core.node_features import NodeFeatures
from graphtrans.methods.features import Features

BATCH = 25
WORDS = np.array(["exclude", "include"])
PLACES = ("at random", "worst ranked")


def ranking(graph, features, hit):
    """Sort the hits by how well a model finds them that has learned from all other records."""
    place = np.zeros(len(hit))
    for fold in range(5):
        hidden = np.arange(len(hit)) % 5 == fold
        order = likeliest(graph, np.where(hidden, -1, hit), Features(features), None)
        place[order[hidden[order]]] = np.linspace(0, 1, hidden.sum())
    return np.flatnonzero(hit)[np.argsort(place[hit])]


def reader(hit, best_first, share, place, rng):
    """Return what a reader would say of each record, who misses this share of the hits."""
    count, said = round(share * hit.sum()), hit.copy()
    # Two readers do not miss the very same records, so each takes half of twice as many.
    among = best_first if place == PLACES[0] else best_first[len(best_first) - 2 * count :]
    said[rng.choice(among, count, replace=False)] = False
    return said


def search(graph, features, seed, goal, *, given=(), first_pass=None, confidence=0.95):
    """Start a search in memory. The labels map positions to whether each is a hit."""
    labels, first = (
        {graph.names[node]: str(WORDS[int(said)]) for node, said in dict(one).items()}
        for one in (given, first_pass or {})
    )
    goal = {"find": "include", "target_recall": 0.9, **goal}
    settings = CampaignSettings(seed, confidence, features=features.description, goal=goal)
    return Engine.begin(graph, settings, StartingPoint(labels, features=features, first_pass=first))


def screen(engine, testers, batch=BATCH):
    """Let the testers take turns until the goal is certified. Yields the recall after each turn."""
    idle = 0
    for name, said in cycle(testers.items()):
        nodes = engine.ask(batch, name)
        for node in nodes.tolist():
            engine.record(node, str(WORDS[int(said[node])]), name)
        idle = 0 if len(nodes) else idle + 1
        assert idle <= len(testers), "nobody has anything to read"
        yield (recall := engine.goal.recall(engine.state, engine.bounds()))
        if recall.at_least >= engine.goal.target_recall:
            return


def after_a_first_pass(graph, features, hit, best_first, place, seed, *, misses=0.0, **options):
    """One tester, who ``misses`` a share, checks a whole screening that missed a tenth."""
    rng = np.random.default_rng(seed)
    first = reader(hit, best_first, options.pop("first_misses", 0.1), place, rng)
    engine = search(graph, features, seed, {"readers": 2}, first_pass=enumerate(first), **options)
    second = reader(hit, best_first, misses, place, rng)
    return engine, {"bob": second}, hit & (first | second)


def from_the_start(graph, features, hit, best_first, place, seed, *, misses=0.05, **options):
    """Two testers who each miss a share start from three hits and three others."""
    rng = np.random.default_rng(seed)
    testers = {name: reader(hit, best_first, misses, place, rng) for name in ("ann", "bob")}
    given = {n: hit[n] for kind in (hit, ~hit) for n in rng.choice(np.flatnonzero(kind), 3, False)}
    goal = {"readers": options.pop("readers", 2)}
    engine = search(graph, features, seed, goal, given=given, **options)
    return engine, testers, testers["ann"] | testers["bob"] | (hit & engine.state.given)


def found_of(engine, hits):
    """Return the share of these hits that is on the list which the campaign hands out."""
    state = engine.state
    listed = (state.provisional == state.voting.hit) | (state.first_pass == state.voting.hit)
    return np.count_nonzero(listed & hits) / hits.sum()


SETTINGS = {"after a first pass": after_a_first_pass, "from the start": from_the_start}


@cache
def review(name):
    graph, truth, features = world(name)
    hit = truth == "include"
    return graph, features, hit, ranking(graph, features, hit)


@kept
def readings(name, setting, place, seed):
    """Return a campaign's readings for each record, and its true recall."""
    records = review(name)
    engine, testers, _ = SETTINGS[setting](*records, place, seed)
    list(screen(engine, testers))
    return engine.state.tests / len(records[2]), found_of(engine, records[2])


@cache
def treacherous_records(size=750):
    """A third of the records are hits, and a fifth of those look like any other record."""
    rng, hit = np.random.default_rng(0), np.arange(size) % 3 == 0
    matrix = rng.normal(size=(size, 4)) + 3.0 * (hit & (np.arange(size) % 15 > 0))[:, None]
    graph = Graph.from_arrays([f"R{i}" for i in range(size)], [], [])
    features = NodeFeatures(graph.names, matrix.astype(np.float32), "four numbers")
    return graph, features, hit, ranking(graph, features, hit)


def checked(start, place, seed, confidence=0.95):
    """Return what went wrong in a search whose readers each miss an eighth of the hits.

    The hits that count are those which either of two would notice. The bound may be false "ever",
    or the search "stopped" too early. The controls are the same bets at 30% confidence ("bold"),
    and one reader whose answers are "trusted".
    """
    records, seen, options = treacherous_records(), set(), {"confidence": confidence}
    if start is from_the_start:
        twin, testers, hits = start(*records, place, seed, misses=0.125, readers=1, **options)
        list(screen(twin, testers, 4 * BATCH))
        seen |= {"trusted"} if found_of(twin, hits) < 0.9 else set()
    else:
        options["first_misses"] = 0.125
    engine, testers, hits = start(*records, place, seed, misses=0.125, **options)
    state = engine.state
    for recall in screen(engine, testers, 2 * BATCH if start is from_the_start else BATCH):
        left = np.count_nonzero(hits & state.untested & (state.first_pass != state.voting.hit))
        if engine.bounds().errors < left or recall.at_least > found_of(engine, hits) + 1e-9:
            seen.add("ever")
        bold = replace(state, attempts=[replace(one, delta=0.7) for one in state.attempts])
        seen |= {"bold"} if engine.goal.bounds(bold).errors < left else set()
    return seen | ({"stopped"} if found_of(engine, hits) < 0.9 else set())


def main():
    rows, reviews = [], ("review-depression", "review-nudging")
    for setting, place in product(SETTINGS, PLACES):
        rows.append([setting, place])
        for name in reviews:
            runs = [readings(name, setting, place, seed) for seed in range(100, 110)]
            each, recall = np.transpose(runs)
            rows[-1].append(f"{each.mean():.2f} ({recall.min():.1%})")
    publish("second-look", markdown_table(["second look", "misses", *reviews], rows))


if __name__ == "__main__":
    main()
