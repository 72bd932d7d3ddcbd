import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import graphtrans as gt
from graphtrans.campaigns.state import State
from graphtrans.store import ConflictError, NotFoundError, StoreError


def audit(campaign, truth, count):
    return campaign.tell_many({node: truth[node] for node in campaign.ask(count).nodes})


def execute(home, *statements):
    with closing(sqlite3.connect(home / "ledger.sqlite", isolation_level=None)) as ledger:
        return [ledger.execute(*statement).fetchall() for statement in statements][-1]


def test_asking_again_never_redraws(campaign, world):
    first = campaign.ask(5).nodes
    assert campaign.ask(5).nodes == campaign.ask().nodes == first
    assert campaign.ask(2).nodes == first[:2]
    campaign.tell(first[1], world[1][first[1]])
    campaign.fail(first[0])
    more = campaign.ask(6)
    assert (more.nodes[:3], more.new) == (first[2:], 3)
    assert campaign.status().failed == first[:1]
    campaign.tell(first[0], "other")
    assert (campaign.status().failed, campaign.status().audits) == ((), 2)


def test_draws_depend_on_the_seed_and_not_on_the_order_of_nodes(campaign, world):
    graph, _, given = world

    def draws(name, graph, seed):
        return gt.Campaign.create(name, graph, given, method="cm", seed=seed).ask(9).nodes

    assert draws("a", graph.subgraph(np.arange(300)[::-1]), 1) == campaign.ask(9).nodes
    assert len({draws("b", "db:c", None), draws("d", graph, None), campaign.ask(9).nodes}) == 3
    assert [entry.name for entry in gt.Store().graphs()] == ["a", "c"]


def test_nodes_that_were_not_drawn_never_certify(campaign, world):
    picks = campaign.ask(100, active=True).nodes
    receipt = campaign.tell_many({node: world[1][node] for node in picks})
    status = campaign.status()
    assert (receipt.others, status.recorded, status.audits) == (100, 100, 0)
    assert status.certificate.max_error == 1
    rest = campaign.ask(999)
    assert set(rest.nodes) == set(world[1]) - set(picks) - set(world[2])
    assert "only 170 nodes" in rest.warnings[0]


def test_repeats_contradictions_and_corrections(campaign, world):
    audit(campaign, world[1], 30)
    [node] = campaign.ask(1).nodes
    predicted = campaign.labelling("audited").labels[node]
    assert campaign.tell(node, predicted).audits == 1
    before = campaign.status()
    assert campaign.tell(node, predicted).repeats == 1
    with pytest.raises(ConflictError, match=r"Campaign\.correct"):
        campaign.tell(node, "third")
    with pytest.raises(ConflictError, match="did not fail"):
        campaign.fail(node)
    assert campaign.status() == before
    campaign.correct(node, "third")
    assert campaign.status().corrections == 1
    assert campaign.status().audited.max_error > before.audited.max_error
    campaign.correct(node, None)
    assert campaign.status().open == (node,)
    with pytest.raises(ConflictError, match="no label to correct"):
        campaign.correct(node, "other")


@pytest.mark.parametrize(
    ("bad", "cause"), [({"G0": "third"}, "contradicts"), ({"G7x": "other"}, "G7x")]
)
def test_a_sheet_is_all_or_nothing(campaign, bad, cause):
    with pytest.raises(gt.InputError, match=cause):
        campaign.tell_many({"G100": "other", **bad, "G200": "other"})
    assert gt.Campaign("c").status().recorded == campaign.status().recorded == 0


def test_a_mistyped_class_or_name(campaign):
    assert "did you mean 'cancer'?" in campaign.tell("G100", "Cancr").warnings[0]
    assert "'g101' is 'G101'" in campaign.tell("g101", "other").warnings[0]
    with pytest.raises(gt.InputError, match="perhaps 'G102'"):
        campaign.tell("G-102", "other")
    for label in (None, " ", float("nan"), pd.NA, "x" * 999):
        with pytest.raises(gt.InputError, match="cannot be a class"):
            campaign.tell("G102", label)


def test_the_certificate_is_about_the_labelling_written(campaign, world):
    for _ in range(3):
        audit(campaign, world[1], 35)
    status = campaign.status()
    assert status.certificate.max_error == min(status.audited.max_error, status.retrained.max_error)
    assert campaign.labelling().name == status.certificate.labelling
    for name in ("audited", "retrained"):
        table, bound = campaign.labelling(name).to_frame(), getattr(status, name)
        wrong = table.label != table.node.map(world[1])
        assert table.certified.sum() == bound.nodes == 165
        assert not wrong[~table.certified].any()
        assert wrong[table.certified].mean() <= bound.max_error < 0.7


def test_a_short_list(world):
    graph, truth, given = world
    positives = {node: label for node, label in given.items() if label == "cancer"}
    pool = sorted(graph.names[30:], key=truth.get)[:160]
    campaign = gt.Campaign.create("top", graph, positives, pool=pool, seed=0)
    assert set(campaign.ask(20).nodes) <= set(pool)
    audit(campaign, truth, 20)
    status = campaign.status()
    assert (status.short_list, status.retrained, status.certificate.nodes) == ("cancer", None, 140)
    assert 0.3 < 1 - status.certificate.max_error < np.mean([truth[n] == "cancer" for n in pool])
    assert "at least" in status.sentence()
    assert set(campaign.ask(5, active=True).nodes) <= set(pool)


def test_a_labelling_of_one_class_is_pointed_out(world):
    graph = world[0]
    blind = gt.Campaign.create("a", graph, {"G1": "cancer"})
    assert "`background=`" in blind.status().warnings[0]
    campaign = gt.Campaign.create("b", graph, {"G1": "cancer"}, background="other", seed=0)
    campaign.tell_many(dict.fromkeys(campaign.ask(50).nodes, "other"))
    assert "calls every untested node 'other'" in campaign.status().warnings[0]


def test_supplied_predictions_until_the_pool_runs_out(world):
    graph, truth, _ = world
    predictions = {node: truth[node] for node in graph.names[:60]}
    campaign = gt.Campaign.create("tool", graph, predictions=predictions, seed=0)
    audit(campaign, truth, 30)
    assert campaign.status().certificate.max_error < 0.25
    assert campaign.labelling().labels == predictions
    audit(campaign, truth, 99)
    assert "no prediction is left" in campaign.status(target=0.1).sentence()
    assert campaign.ask().nodes == campaign.ask(active=True).nodes == ()


@dataclass(frozen=True)
class Mine(gt.Consistency):
    pass


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": None}, "something to start from"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"seed": 0.5}, "whole number"),
        ({"method": Mine()}, "cannot retrain"),
        ({"pool": ["G1", "G2"]}, "nothing to audit"),
        ({"pool": ["G100", "G101"], "predictions": {"G100": "other"}}, "G101"),
    ],
)
def test_a_refused_campaign_leaves_nothing(world, options, cause):
    with pytest.raises(gt.InputError, match=cause):
        gt.Campaign.create("c", world[0], **{"labels": world[2], **options})
    assert gt.Campaign.list() == gt.Store().graphs() == []


def test_removal(campaign, world):
    with pytest.raises(ConflictError, match="a campaign uses it"):
        gt.Store().remove("c")
    gt.Campaign("c").remove()
    gt.Campaign.create("c", "db:c", world[2], method="cm", seed=2)
    with pytest.raises(NotFoundError, match="removed"):
        campaign.tell("G100", "other")


def test_the_cache_changes_no_answer(campaign, world, home):
    audit(campaign, world[1], 70)
    [(old,)] = execute(home, ["SELECT data FROM campaign_caches"])
    audit(campaign, world[1], 70)
    expected = campaign.status()
    for change in (
        ["SELECT 1"],
        ["UPDATE campaign_caches SET data = ?", (old,)],
        ["UPDATE campaign_caches SET data = ?", (old[:-9],)],
        ["UPDATE campaign_caches SET sequence = 5"],
        ["DELETE FROM campaign_caches"],
    ):
        execute(home, change)
        assert gt.Campaign("c").status() == expected


def test_a_record_does_not_replay_a_long_log(campaign, world, monkeypatch):
    audit(campaign, world[1], 250)
    applied, apply = [], State.apply
    monkeypatch.setattr(State, "apply", lambda *given: applied.append(1) or apply(*given))
    reopened = gt.Campaign("c")
    reopened.tell(reopened.ask(1, active=True).nodes[0], "other")
    assert reopened.status().recorded == 251
    assert len(applied) == 1


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE campaign_events SET payload = replace(payload, 'other', 'x') WHERE sequence = 3",
        "UPDATE campaign_events SET payload = '{' WHERE sequence = 3",
        "UPDATE campaign_events SET data = NULL WHERE sequence = 3",
        "DELETE FROM campaign_events WHERE sequence = 3",
        "DELETE FROM campaign_events WHERE sequence > 40",
    ],
)
def test_nothing_is_read_from_a_log_that_was_edited(campaign, world, home, cli, edit):
    campaign.tell("G100", "other")
    audit(campaign, world[1], 70)  # the cache is now ahead of the edit
    execute(home, ["DROP TRIGGER events_do_not_change"], ["DROP TRIGGER events_stay"], [edit])
    for line in ("outcomes", "status", "next", "withdraw", "plot", "export -o c.json"):
        command, *rest = line.split()
        result = cli("campaign", command, "c", *rest)
        assert (result.returncode > 0, result.stdout) == (True, "")
        assert "the log of 'c'" in result.stderr
    with pytest.raises(StoreError, match="the log of 'c'"):
        campaign.outcomes()
    assert cli("campaign", "remove", "c", "--yes").returncode == 0


def test_history_is_what_status_said_at_the_time(campaign, world):
    said = [1.0]
    for node in campaign.ask(12).nodes:
        campaign.tell(node, world[1][node])
        said.append(campaign.status().audited.max_error)
    assert [point.max_error for point in campaign.history().points] == said
    audit(campaign, world[1], 200)
    points = campaign.history().points
    assert len(points) <= 42
    assert (points[-1].audits, points[-1].max_error) == (212, campaign.status().audited.max_error)


@pytest.mark.slow
def test_threads_share_one_object(campaign, world):
    def work(node):
        campaign.tell(node, world[1][node])
        return node in campaign.status().open

    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(work, campaign.ask(40).nodes))
    assert campaign.status() == gt.Campaign("c").status()
    assert campaign.status().audits == 40


# The workers are forks, since eight imports would take longer than all else.
WORKERS = """
import json, multiprocessing, sys
from graphtrans import Campaign

def work(i):
    campaign = Campaign("c")
    together.wait()
    nodes = campaign.ask(160).nodes
    together.wait()
    for node in (nodes[0], *nodes[i::8]):
        campaign.tell(node, truth[node])
    return nodes

forking, truth = multiprocessing.get_context("fork"), json.load(sys.stdin)
together = forking.Barrier(8, timeout=300)
with forking.Pool(8) as pool:
    print(json.dumps(pool.map(work, range(8), chunksize=1)))
"""


@pytest.mark.slow
def test_eight_processes_draw_once_and_lose_nothing(campaign, world, tmp_path):
    command, truth = [sys.executable, "-c", WORKERS], json.dumps(world[1])
    asked = json.loads(subprocess.check_output(command, input=truth, text=True))
    assert len(asked) == 8 and len(set(map(tuple, asked))) == 1
    assert campaign.export(tmp_path / "c.json").audits == 160
    assert gt.verify(tmp_path / "c.json").events == 2 + 1 + 160


def test_the_bench_sees_readable_names_and_is_told_how_to_record_no_outcome(world):
    graph, _, given = world
    named = replace(graph, node_attributes={"name": [f"sym-{name}" for name in graph.names]})
    classes = pd.Series(given).map({"cancer": 1.0, "other": 0.0})
    campaign = gt.Campaign.create("named", named, classes, method="cm", seed=1)
    batch = campaign.ask(2)
    assert batch.summary().splitlines() == [f"{node}\tsym-{node}" for node in batch.nodes]
    first, second = batch.nodes
    assert campaign.tell(first, 1).warnings == ()
    with pytest.raises(gt.InputError, match=f"sym-{first}.*contradicts"):
        campaign.tell(first, 0)
    assert "could not be tested" in campaign.tell(second, "Failed").warnings[0]
    assert campaign.status().failed == (second,)
