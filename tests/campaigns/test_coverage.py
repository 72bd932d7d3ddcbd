"""The certificates against the truth: by enumeration, by a dense formula, and by simulation."""

import hashlib
import itertools
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import graphtrans as gt
from benchmarks import campaigns as simulation
from benchmarks import misuse
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.recipes import untrained
from graphtrans.campaigns.settings import CampaignSettings
from graphtrans.campaigns.status import Certifier


def ring(n):
    return gt.Graph.from_edges([(i, (i + 1) % n) for i in range(n)])


def short_list(n, seed=0, confidence=0.95):
    graph = ring(n)
    opening = StartingPoint({}, predictions=dict.fromkeys(graph.names, "yes"))
    return Engine.begin(graph, CampaignSettings(seed, confidence, supplied=True), opening)


def certificate(engine):
    return Certifier(engine).certificates["audited"]


def false_share(n, wrong, confidence, withhold):
    """The exact chance that a short list's bound is ever false: all places of its errors."""
    start, false = short_list(n, confidence=confidence), []
    start.rules.order = np.arange(n)
    for places in itertools.combinations(range(n), wrong):
        engine = start.branch()
        for node in engine.ask(n - 3):
            if node in places and withhold:
                continue
            engine.record(node, "no" if node in places else "yes")
            bound = certificate(engine)
            if (
                bound is None
                or bound.max_error < engine.state.untested[list(places)].sum() / bound.nodes
            ):
                false.append(places)
                break
    return len(false) / len(list(itertools.combinations(range(n), wrong)))


@pytest.mark.slow
@pytest.mark.parametrize("withhold", [False, True])
def test_every_order_of_a_small_pool(withhold):
    assert 0.05 < false_share(10, 3, 0.7, withhold) <= 0.3


@pytest.mark.slow
def test_the_enumeration_catches_a_bound_that_spends_too_much():
    assert false_share(10, 3, 0.4, withhold=False) > 0.3


def false_share_of_a_wilful_planner(*, foresees):
    """Shares of δ, restarts and rates all follow the outcomes: every place of 4 errors in 10."""
    graph, false = ring(10), []
    start = Engine.begin(graph, CampaignSettings(0, 0.7, background="yes"), StartingPoint({}))
    start.rules.order = np.arange(10)
    for places in itertools.combinations(range(10), 4):
        engine, too_small = start.branch(), False
        state = engine.state
        for node in range(7):
            if node == 0 or (node < 3 and node - 1 in places):  # start afresh after an early error
                delta = state.unspent_delta * (0.9 if node else 0.7)
                engine.add("freeze", {**untrained(np.zeros(10, dtype=int)), "delta": delta})
            rates = [[node + 1, 2.0 if state.track_record(a)[0] else 3.0] for a in state.attempts]
            if foresees and node in places:
                rates = [[node + 1, 0.0]] * len(rates)
            engine.add("draw", {"nodes": [graph.names[node]], "rates": rates})
            engine.record(node, "no" if node in places else "yes")
            too_small |= engine.bounds().errors < sum(place > node for place in places)
        false.append(too_small)
    return np.mean(false)


@pytest.mark.slow
def test_any_plan_that_keeps_the_rules_is_valid_and_one_that_foresees_the_draws_is_not():
    honest = false_share_of_a_wilful_planner(foresees=False)
    assert 0.05 < honest <= 0.3 < false_share_of_a_wilful_planner(foresees=True)


@pytest.mark.slow
def test_misused_campaigns_keep_their_coverage_and_controls_do_not():
    false = Counter()
    options = {"weeks": 5, "confidence": 0.8, "method": {"name": "cm"}}
    for seed in range(80):
        false.update(misuse.without_a_goal(seed, withheld=seed % 2, **options))
    assert false["stopped"] <= false["ever"] <= 0.2 * 80
    assert min(false["peeking"], false["dropped"]) > 0.2 * 80


MOVES = st.tuples(st.sampled_from(["ask", "record", "fail", "withdraw"]), st.integers(0, 9))


@given(st.lists(MOVES, min_size=6, max_size=14), st.lists(st.booleans(), min_size=10, max_size=10))
def test_no_labelling_that_the_bets_allow_exceeds_the_bound(moves, right):
    """Settle the bets of the log by the formula, with pools kept here, for every possible truth."""
    engine = short_list(10, confidence=0.6)
    state, pool, draws = engine.state, set(range(10)), []
    for move, node in [("ask", 3), *moves]:
        if move == "ask":
            engine.ask(node % 4 + 1)
            for drawn in state.draws[len(draws) :].tolist():
                draws.append((drawn, sorted(pool)))
                pool.remove(drawn)
            continue
        node = int(state.open[node % len(state.open)]) if node % 3 and len(state.open) else node
        if move == "record":
            engine.record(node, "yes" if right[node] else "no")
            pool.discard(node)
        elif move == "withdraw":
            engine.correct(node, None)
        elif state.label_of(node) is None:
            engine.fail(node)

    unknown = np.flatnonzero(state.untested)
    wrong = np.tile(~np.array(right), (2 ** len(unknown), 1))
    wrong[:, unknown] = list(itertools.product([False, True], repeat=len(unknown)))
    wealth, allowed = np.ones(len(wrong)), np.ones(len(wrong), dtype=bool)
    for t, (node, members) in enumerate(draws):
        rate = next(rate for stop, rate in state.attempts[0].rates if t < stop)
        lost = node in unknown or not right[node]
        wealth *= np.exp(-rate * lost) / (1 + np.expm1(-rate) * wrong[:, members].mean(axis=1))
        allowed &= wealth < 1 / 0.4
    bound = certificate(engine)
    if allowed.any():
        most = wrong[allowed][:, unknown].sum(axis=1).max()
        assert bound is not None
        assert round(bound.max_error * bound.nodes) >= most


@given(st.lists(MOVES, min_size=8, max_size=16), st.integers(0, 10**6))
def test_no_truth_that_all_the_restarts_allow_exceeds_a_bound(moves, seed):
    """As above with restarts and a class that turns up late. Bets are noted as each is drawn."""
    rng, graph = np.random.default_rng(seed), ring(8)
    truth = rng.choice(3, 8, p=[0.7, 0.2, 0.1])
    engine = Engine.begin(graph, CampaignSettings(seed, 0.1, background="0"), StartingPoint({}))
    state, pool, draws = engine.state, set(range(8)), []
    state.classes += ["1", "2"]

    def guess():
        return np.where(rng.random(8) < 0.8, np.minimum(truth, 1), rng.integers(2, size=8))

    for move, node in [("ask", 1), *moves]:
        node %= 8
        if move in ("ask", "fail"):
            if move == "ask":
                engine.freeze(untrained(guess()))
            engine.ask(node % 3 + 1)
            for t, drawn in enumerate(state.draws[len(draws) :].tolist(), len(draws)):
                bets = [(f.codes, next(r for end, r in f.rates if t < end)) for f in state.attempts]
                draws.append((drawn, sorted(pool), bets))
                pool.remove(drawn)
        elif move == "withdraw":
            engine.correct(node, None)
        else:
            for tested in state.open[node % 2 :].tolist() if node % 3 else [node]:
                engine.record(tested, str(truth[tested]))
                pool.discard(tested)

    unknown = np.flatnonzero(state.untested)
    truths = np.tile(truth, (3 ** len(unknown), 1))
    truths[:, unknown] = list(itertools.product(range(3), repeat=len(unknown)))
    wealth, allowed = np.ones((len(state.attempts), len(truths))), np.ones(len(truths), dtype=bool)
    for node, members, bets in draws:
        for j, (codes, rate) in enumerate(bets):
            lost = node in unknown or codes[node] != truth[node]
            error = (truths != codes)[:, members].mean(axis=1)
            wealth[j] *= np.exp(-rate * lost) / (1 + np.expm1(-rate) * error)
            allowed &= wealth[j] < (j + 1) * (j + 2) / 0.9
    now = Certifier(engine, (guess(), unknown[:0]))
    for name in ("audited", "retrained"):
        codes, bound = now.labellings[name][0], now.certificates[name]
        if allowed.any():
            most = (truths != codes)[allowed][:, unknown].sum(axis=1).max()
            assert round(bound.max_error * bound.nodes) >= most


def test_the_status_names_the_version_that_it_certifies(world):
    graph, truth, labels = world
    one_sided = {name: label for name, label in labels.items() if label == "cancer"}
    engine = Engine.begin(
        graph, CampaignSettings(0, method={"name": "cm"}), StartingPoint(one_sided)
    )
    versions = set()
    for _ in range(4):
        for node in engine.ask(40):
            engine.record(node, truth[graph.names[node]])
        now = Certifier.retraining(engine)
        status = now.status("c")
        attempt = engine.state.attempts[status.audited_version - 1]
        untested = engine.state.untested
        assert np.array_equal(now.labelling("audited").codes[untested], attempt.codes[untested])
        assert f"version {status.audited_version}" in status.summary()
        versions.add(status.audited_version)
    assert len(versions) > 1


@pytest.mark.slow
def test_draws_are_uniform():
    pairs = Counter(tuple(short_list(5, seed).ask(2).tolist()) for seed in range(1000))
    assert len(pairs) == 20
    assert chisquare(list(pairs.values())).pvalue > 0.001


def test_draws_follow_from_sha256_alone():
    names = sorted(map(str, range(50)))
    stream = json.dumps(["graphtrans audits", 7, names], separators=(",", ":"))
    key = hashlib.sha256(stream.encode()).digest()
    expected = sorted(names, key=lambda name: hashlib.sha256(key + name.encode()).digest())
    engine = short_list(50, seed=7)
    assert [engine.graph.names[node] for node in engine.ask(50)] == expected


def test_restarts_come_at_doublings_and_share_delta(world):
    graph, truth, labels = world
    engine = Engine.begin(graph, CampaignSettings(0, method={"name": "cm"}), StartingPoint(labels))
    for _ in range(15):
        for node in engine.ask(10):
            engine.record(node, truth[graph.names[node]])
    assert [attempt.start for attempt in engine.state.attempts] == [0, 40, 80]
    shares = [attempt.delta for attempt in engine.state.attempts]
    assert shares == pytest.approx([0.05 / 2, 0.05 / 6, 0.05 / 12])


def test_open_draws_at_the_end_cost_nothing():
    engine = short_list(400)
    nodes = engine.ask(100)
    for node in nodes[:40]:
        engine.record(node, "yes")
    before = certificate(engine)
    engine.ask(200)
    assert certificate(engine) == before
    engine.record(nodes[-1], "yes")
    assert certificate(engine).max_error == pytest.approx(before.max_error, abs=0.005)


def test_a_missing_outcome_counts_as_an_error_until_it_comes():
    engine = short_list(400)
    nodes = engine.ask(40)
    for node in nodes[5:]:
        engine.record(node, "yes")
    bounds = []
    for outcome in (None, "no", "yes"):
        future = engine.branch()
        for node in nodes[:5]:
            future.fail(node) if outcome is None else future.record(node, outcome)
        bounds.append(certificate(future).max_error)
    assert bounds[0] >= bounds[1] > bounds[2]


def test_the_estimate_of_audits_needed_comes_true():
    engine = short_list(3000)

    def audit(count):
        for node in engine.ask(count):
            engine.record(node, "no" if len(engine.state.audits) % 10 == 9 else "yes")
        return certificate(engine).max_error

    assert audit(50) > 0.2
    assert engine.planner().audits_needed(1, 0.08) is None
    assert 0.15 < audit(engine.planner().audits_needed(1, 0.17)) <= 0.175


@pytest.mark.slow
def test_tight_on_cora(data):
    (graph, truth, _), gaps = simulation.world("cora"), []
    appeal = graph.degrees**2 / np.sum(graph.degrees**2)
    for seed in range(6):
        hubs = np.random.default_rng(seed).choice(graph.n_nodes, 300, replace=False, p=appeal)
        engine = simulation.begin(graph, truth, hubs, seed)
        simulation.run_tests(engine, truth, engine.ask(200))
        audited = Certifier.retraining(engine).labelling("audited")
        gaps.append(audited.certificate.max_error - simulation.true_error(audited, truth))
    assert 0 < np.mean(gaps) < 0.12


def test_positives_alone_lead_to_a_useful_labelling(data):
    graph, classes, _ = simulation.world("cora")
    truth = np.where(classes == "2", "hit", "other")
    engine = simulation.begin(
        graph, truth, np.flatnonzero(truth == "hit")[:150], 0, background="other"
    )
    for _ in range(4):
        for node in engine.ask(40):
            engine.record(node, truth[node])
    retrained = Certifier.retraining(engine).labelling("retrained")
    baseline = np.mean(truth[engine.state.untested] == "hit")
    assert simulation.true_error(retrained, truth) < 0.6 * baseline


def test_active_picks_teach_more_than_audits(data):
    (graph, truth, _), errors = simulation.world("cora"), np.zeros(2)
    for seed, active in itertools.product(range(4), (0, 1)):
        start = np.random.default_rng(seed).choice(graph.n_nodes, 30, replace=False)
        engine = simulation.begin(graph, truth, start, seed, method={"name": "cm"})
        for _ in range(4):
            for node in simulation.active_picks(engine, 25) if active else engine.ask(25):
                engine.record(node, truth[node])
        retrained = Certifier.retraining(engine).labelling("retrained")
        errors[active] += simulation.true_error(retrained, truth)
    assert errors[1] < errors[0]
