"""The claims of goals against the truth."""

import itertools
from collections import Counter

import numpy as np
import pytest

import graphtrans as gt
from benchmarks import misuse
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.settings import CampaignSettings


def false_share(withhold, confidence=0.7):
    """The exact chance that a search ever claims too much: all places of its 3 hidden hits."""
    graph = gt.Graph.from_arrays([f"n{i:02}" for i in range(42)], [], [])
    given = dict.fromkeys(graph.names[:30], "hit")
    settings = CampaignSettings(0, confidence, goal={"find": "hit", "target_recall": 0.93})
    start = Engine.begin(graph, settings, StartingPoint(given))
    start.rules.order = np.arange(42)
    start.add("pick", {"nodes": graph.names[30:32]})
    start.record(30, "miss")
    start.record(31, "other miss")
    false = []
    for places in itertools.combinations(range(32, 42), 3):
        engine = start.branch()
        claims = []
        for _ in range(4):
            engine.draw(2)
            for node in engine.state.draws[-2:].tolist():
                if node in places and withhold:
                    engine.fail(node)
                else:
                    engine.record(node, "hit" if node in places else "miss")
                recall = engine.goal.recall(engine.state, engine.bounds())
                claims.append(recall.at_least <= recall.found / 33)
        false.append(not all(claims))
    return np.mean(false)


@pytest.mark.slow
@pytest.mark.parametrize("withhold", [False, True])
def test_every_order_of_a_small_search(withhold):
    assert 0 < false_share(withhold) <= 0.3


@pytest.mark.slow
def test_the_enumeration_catches_a_search_that_spends_too_much():
    assert false_share(withhold=False, confidence=1 / 3) > 0.3


@pytest.mark.parametrize("goal", [{}, {"target_error": 0.1}, {"find": "cancer"}])
def test_the_attempts_share_one_chance_of_being_wrong(world, goal):
    settings = CampaignSettings(0, method={"name": "cm"}, goal=goal)
    engine = Engine.begin(world[0], settings, StartingPoint(world[2]))
    for _ in range(20):
        engine.draw(1)
        engine.freeze()
    assert 0.047 < sum(attempt.delta for attempt in engine.state.attempts) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["Target error", "Target recall"])
def test_misused_goals_keep_their_coverage_and_the_control_does_not(goal):
    seen = Counter()
    for seed in range(24):
        seen.update(misuse.with_a_goal(goal, seed, confidence=0.75))
    assert seen["stopped"] <= seen["ever"] <= 0.25 * 24 < seen["dropped"]
    assert seen["done"]
