"""Campaigns that are run as badly as their rules allow, and checked against the truth."""

from functools import cache

import numpy as np

from benchmarks.campaigns import active_picks, begin, run_tests, true_error
from benchmarks.common import generated_graph
from graphtrans.bounds.hold_out import hold_out_bound, hold_out_errors
from graphtrans.campaigns.status import Certifier

GOALS = {
    "Target error": {"target_error": 0.3},
    "Find a class": {"find": "0"},
    "Target recall": {"find": "0", "target_recall": 0.87},
}


@cache
def simulated_graph():
    graph, classes = generated_graph(800, 4000, classes=3)
    return graph, classes.astype(str)


def without_a_goal(seed, *, weeks=8, withheld=1.0, **settings):
    """Return which bounds were false: ours "ever" or when first good ("stopped"), or a control.

    It starts from hubs of mostly one class, mixes in active picks, records out of order, and
    withholds this share of the outcomes that the latest frozen labelling gets wrong.
    """
    (graph, truth), rng = simulated_graph(), np.random.default_rng(seed)
    appeal = (graph.degrees + 0.1) * np.where(truth == truth[0], 4.0, 1.0)
    given = rng.choice(graph.n_nodes, 25, replace=False, p=appeal / appeal.sum())
    engine = begin(graph, truth, given, seed, **settings)
    state, false, late, stopped = engine.state, set(), [], False
    delta = 1 - state.settings.confidence
    for week in range(weeks):
        run_tests(engine, truth, active_picks(engine, 3))
        for node in rng.permutation(engine.ask(len(state.open) + 15)[-15:]):
            wrong = state.classes[state.attempts[-1].codes[node]] != truth[node]
            if wrong and rng.random() < withheld:
                engine.fail(node) if rng.random() < 0.7 else late.append(node)
            else:
                engine.record(node, truth[node])
        if late and week % 2:
            engine.record(node := late.pop(0), truth[node])

        now = Certifier.retraining(engine)
        for labelling in map(now.labelling, now.labellings):
            bound = labelling.certificate
            if bound and bound.max_error < true_error(labelling, truth) - 1e-12:
                false.add("ever")
        best = now.labelling()
        if not stopped and best.certificate and best.certificate.max_error <= 0.5:
            stopped = True
            if best.certificate.max_error < true_error(best, truth) - 1e-12:
                false.add("stopped")
        false |= _controls(now, truth, delta, last=week == weeks - 1)
    return false


def _controls(now, truth, delta, last):
    """Catch the exact bound for one size, read at any time or with lost audits left out."""
    state, audited, false = now.state, now.labelling("audited"), set()
    attempt = now.bounds.audited
    error, drawn = true_error(audited, truth), len(state.draws) - attempt.start
    wrong, tried = state.track_record(attempt)
    missed = wrong + drawn - tried
    untested = int(state.untested.sum())
    if hold_out_bound(untested + drawn, drawn, missed, delta) < error:
        false.add("peeking")
    if last and hold_out_bound(untested + tried, tried, wrong, delta) < error:
        false.add("dropped")
    return false


@cache
def treacherous_world():
    """A graph in which a tenth of the nodes have a class that their place does not suggest."""
    graph, classes = generated_graph(600, 3000, classes=5)
    rng = np.random.default_rng(0)
    odd = rng.random(600) < 0.1
    return graph, np.where(odd, rng.choice([0, 0, 1, 2], 600), classes).astype(str)


def with_a_goal(goal, seed, *, weeks=8, batch=50, **settings):
    """As `without_a_goal`. "done" is added at the goal, and "stopped" if that was too early.

    It starts from hubs. Outcomes come out of order, one a week is wrong until it is corrected, and
    a batch of made-up ones is withdrawn. With an odd seed, half of the audits that would count
    against the bound fail or come late. The bounds are read after every few outcomes.
    """
    (graph, truth), rng = treacherous_world(), np.random.default_rng(seed)
    appeal = (graph.degrees + 0.1) * np.where(truth == "0", 4.0, 1.0)
    given = {*rng.choice(600, 30, replace=False, p=appeal / appeal.sum()), np.argmax(truth == "0")}
    engine = begin(graph, truth, given, seed, method={"name": "cm"}, goal=GOALS[goal], **settings)
    state, seen, late = engine.state, set(), []
    classes = np.unique(truth).tolist()
    state.classes += [name for name in classes if name not in state.classes]
    codes = np.array([state.classes.index(name) for name in truth])
    judged = (truth == "0").astype(int) if "find" in GOALS[goal] else codes
    for week in range(weeks):
        nodes = rng.permutation([n for n in engine.ask(len(late) + batch) if n not in late])
        for i, node in enumerate(nodes.tolist()):
            bad = state.is_drawn(node) and state.attempts[-1].codes[node] != judged[node]
            if bad and seed % 2 and rng.random() < 0.5:
                engine.fail(node) if rng.random() < 0.5 else late.append(node)
            elif not i:
                engine.record(node, classes[classes.index(truth[node]) - 1])
                engine.correct(node, str(truth[node]))
            else:
                engine.record(node, str(truth[node]))
            if len(state.draws) and (i % 17 == 16 or i == len(nodes) - 1):
                seen |= _checked(engine, judged)
            if "done" in seen:
                return seen
        if late and week % 2:
            engine.record(node := late.pop(0), str(truth[node]))
        if week == 2:
            made_up = rng.permutation(np.flatnonzero(state.drawable))[:10].tolist()
            for node in made_up:
                engine.record(node, "1")
            for node in made_up:
                engine.withdraw(node)
    return seen


def _checked(engine, judged):
    state, goal, bounds, seen = engine.state, engine.goal, engine.bounds(), set()
    attempt, untested = bounds.audited, bounds.untested
    errors = int(np.count_nonzero((attempt.codes != judged)[state.untested]))
    if bounds.errors < errors:
        seen.add("ever")
    if goal.is_reached(state, bounds):
        seen.add("done")
        found = np.count_nonzero(judged[~state.untested] == 1)
        if goal.certifies_labelling:
            missed = errors > goal.target_error * untested
        else:
            missed = found / (found + errors) < (goal.target_recall or 1)
        seen |= {"stopped"} if missed else set()
    wrong, tried = goal.judged(state).track_record(attempt)
    lost, delta = (
        int(state.failed[state.draws[attempt.start :]].sum()),
        1 - state.settings.confidence,
    )
    for name, extra in (("peeking", lost), ("dropped", 0)):
        most = hold_out_errors(untested + tried, tried + extra, wrong + extra, delta) - wrong
        seen |= {name} if most < errors else set()
    return seen
