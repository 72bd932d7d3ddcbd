"""Searches whose testers miss hits: two readers, and a first pass that is checked."""

import itertools
import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import graphtrans as gt
from benchmarks import second_look
from graphtrans.campaigns.engine import Engine, StartingPoint
from graphtrans.campaigns.settings import CampaignSettings

SEARCH = {"find": "include", "target_recall": 0.9, "seed": 0}


def screen(campaign, testers, batch=20):
    turns = itertools.cycle(testers.items())
    while not (status := campaign.status()).done:
        name, says = next(turns)
        if nodes := campaign.ask(batch, by=name).nodes:
            campaign.tell_many({node: says[node] for node in nodes}, by=name)
    return status


def missing(truth, every, start=0):
    """What somebody says who misses one hit in so many."""
    hits = [node for node, label in truth.items() if label == "include"][3:]
    return truth | dict.fromkeys(hits[start::every], "exclude")


def listed(campaign):
    table = campaign.labelling().to_frame()
    return set(table.query("label == 'include' and source not in ('predicted', 'guessed')").node)


@pytest.fixture
def two_readers(records):
    return gt.Campaign.create("s", None, records[2], features=records[0], readers=2, **SEARCH)


@pytest.fixture
def check(records, tmp_path):
    def check(decisions, **options):
        rows = "".join(f"{node},{label}\n" for node, label in decisions.items())
        (path := tmp_path / "decisions.csv").write_text(f"id,decision\n{rows}")
        return gt.Campaign.create(
            "s", None, features=records[0], first_pass=path, **SEARCH | options
        )

    return check


def test_a_miss_stands_only_when_two_testers_have_said_so(two_readers):
    campaign = two_readers
    assert "3 misses will be taken as a first pass" in campaign.notes[0]
    for move in (campaign.ask, lambda: campaign.tell("R9", "exclude")):
        with pytest.raises(gt.InputError, match="each must have a name"):
            move()
    before = campaign.status().untested
    campaign.tell_many({"R9": "exclude", "R10": "exclude", "R20": "include"}, by="ann")
    assert campaign.tell("R9", "exclude", by="ANN").repeats == 1
    campaign.correct("R20", "exclude", by="ann")
    assert campaign.status().untested == before
    assert {row.state for row in campaign.outcomes().rows} == {"read once", "corrected"}
    second = {"R9": "exclude", "R10": "include"}
    assert campaign.preview(second, by="bob").disagreements == ()
    assert campaign.tell_many(second, by="bob").disagreements == ("R10",)
    status = campaign.status()
    assert (status.untested, status.recall.found, status.tests) == (before - 2, 4, 5)
    assert "either of two testers" in status.recall.assumes
    assert status.recall.first_pass is None


@pytest.mark.slow
def test_two_readers_find_what_each_of_them_misses(two_readers, records, tmp_path):
    truth = records[1]
    status = screen(two_readers, {"ann": missing(truth, 5), "bob": missing(truth, 5, 2)})
    assert len(listed(two_readers)) == status.recall.found >= 54
    assert 60 - status.recall.found <= status.recall.max_missed
    assert status.tests < 2 * 400 * 0.7
    table = two_readers.outcomes().to_frame()
    assert not table.duplicated(["node", "tester"]).any()
    read = table.groupby("node").agg({"role": "first", "tester": "count", "label": set})
    assert (read.query("role == 'pick' and tester == 2").label == {"exclude", "include"}).any()
    assert (
        read.query("tester == 2").label == {"include"}
    ).any()  # so a second look betrays nothing
    assert 0.3 < next(pair for pair in status.agreement if pair.first == "ann").kappa < 1
    two_readers.export(tmp_path / "s.json", edges=False)
    assert gt.verify(tmp_path / "s.json").status == status


@pytest.mark.slow
def test_the_control_with_one_reader_certifies_only_what_that_tester_calls_a_hit(records):
    table, truth, given = records
    campaign = gt.Campaign.create("s", None, given, features=table, **SEARCH)
    status = screen(campaign, {"ann": missing(truth, 5)})
    assert status.recall.found < 54
    assert "the tester would call 'include'" in status.recall.assumes


@pytest.mark.slow
def test_a_lone_tester_is_told_to_find_a_second_and_is_not_given_every_record(two_readers, records):
    while (batch := two_readers.ask(20, by="ann")).nodes:
        two_readers.tell_many({node: records[1][node] for node in batch.nodes}, by="ann")
    assert "wait for another tester" in batch.warnings[0]
    assert two_readers.status().tests < 330
    assert screen(two_readers, dict.fromkeys(["bob", "ann"], records[1])).done


@pytest.mark.slow
@pytest.mark.parametrize("readers", [None, 2])
def test_a_finished_screening_is_checked(check, records, tmp_path, readers):
    truth = records[1]
    campaign = check(first := missing(truth, 6), readers=readers)
    assert (campaign.status().recall.found, campaign.status().recall.at_least) == (0, 0)
    overlooked = {node for node in truth if truth[node] != first[node]}
    assert len(overlooked & set(campaign.ask(15, active=True).nodes)) >= 8
    status = screen(campaign, {None: truth})
    first_pass = status.recall.first_pass
    assert status.tests < 300
    assert len(listed(campaign)) == status.recall.found >= 54
    assert first_pass.at_least <= 50 / 60 <= first_pass.at_most < 0.9
    assert 0 < first_pass.unconfirmed < first_pass.hits == 50
    assert {row.node for row in campaign.disagreements().rows} <= overlooked
    assert f"found {first_pass.missed} that it missed" in status.summary()
    campaign.export(tmp_path / "s.json")
    assert gt.verify(tmp_path / "s.json").status == status


@pytest.mark.slow
def test_false_hits_of_a_first_pass_do_not_hide_the_true_ones_that_it_missed(check, records):
    truth = records[1]
    wrong = [node for node, label in truth.items() if label == "exclude"][::2]
    campaign = check(missing(truth, 3) | dict.fromkeys(wrong, "include"))
    recall = screen(campaign, {"bob": truth}).recall
    assert sum(truth[node] == "include" for node in listed(campaign)) >= 54
    assert (recall.first_pass.rejected, recall.first_pass.unconfirmed) == (len(wrong), 0)
    assert recall.found <= 60
    assert wrong[0] in listed(campaign)
    campaign.settle(wrong[0], "exclude", by="bob")
    assert wrong[0] not in listed(campaign)


@pytest.mark.slow
def test_hits_that_stand_are_not_read_again(check, records):
    campaign = check(first := missing(records[1], 10), first_hits_stand=True)
    assert campaign.status().recall.found == 54
    assert "taking the 54 hits given as true" in screen(campaign, {"bob": records[1]}).sentence()
    assert campaign.status().recall.first_pass.at_most >= 0.9
    assert {first[row.node] for row in campaign.outcomes().rows} == {"exclude"}


@pytest.mark.parametrize(
    ("find", "options", "classes"),
    [
        ("include", {}, ["exclude", "include"]),
        ("cancer", {}, ["cancer", "negative"]),
        ("cancer", {"misses": "benign"}, ["benign", "cancer"]),
    ],
)
def test_a_search_from_hits_alone_has_a_word_for_a_miss(world, find, options, classes):
    campaign = gt.Campaign.create("s", world[0], {"G1": find}, find=find, **options)
    assert campaign.classes() == classes
    assert list(campaign.labelling().labels.values()).count(find) == 1


def test_a_first_pass_is_read_as_any_labels_are(check, records):
    with pytest.raises(gt.InputError, match=r"(?s)decisions.csv.*'full text' means a hit"):
        check(records[1] | {"R9": "full text"})
    campaign = check(records[1] | {"R9": "maybe"}, readers=2, labels={"R0": "include"})
    assert (campaign.status().recall.found, campaign.status().recall.first_pass.hits) == (1, 60)
    with pytest.raises(gt.InputError, match="each must have a name"):
        campaign.tell("R9", "exclude")


def test_a_successor_remembers_who_has_read_what(two_readers, records):
    two_readers.tell_many({"R8": "exclude", "R9": "exclude"}, by="ann")
    two_readers.tell("R8", "exclude", by="bob")
    new = two_readers.extend("next", features=records[0])
    assert new.status().untested == two_readers.status().untested
    assert new.tell("R9", "exclude", by="ann").repeats == 1
    new.tell_many({"R9": "exclude", "R4": "exclude"}, by="bob")
    assert new.status().untested == two_readers.status().untested - 2


def test_from_the_command_line(cli, records, tmp_path):
    records[0].to_csv(tmp_path / "records.csv", index=False)
    rows = "".join(f"{node},{int(label == 'include')}\n" for node, label in records[1].items())
    (tmp_path / "first.csv").write_text(f"id,included\n{rows}")
    line = "campaign new s records.csv --features records.csv --first-pass first.csv --find 1"
    started = cli(*line.split(), "--readers", "2", "--target-recall", "0.9", "--json")
    recall = json.loads(started.stdout)["recall"]
    assert (recall["readers"], recall["first_pass"]["hits"]) == (2, 60)


def false_share(confidence, version=3):
    """The exact chance of a false bound, over all places of 3 plain hits and 3 doubtful ones.

    Who reads a node depends on its being drawn: a strict tester takes the audits, and a lenient
    one then finds the doubtful hits among the rest.
    """
    graph = gt.Graph.from_arrays([f"n{i}" for i in range(9)], [], [])
    settings = CampaignSettings(0, confidence, goal={"find": "hit"}, version=version)
    start = Engine.begin(graph, settings, StartingPoint({}))
    start.rules.order, false = np.arange(9), []
    start.add("draw", {"nodes": list(graph.names[:3]), "rates": [[3, 3.0]]})
    for plain in itertools.combinations(range(9), 2):
        for doubtful in itertools.combinations(sorted({*range(9)} - {*plain}), 3):
            engine = start.branch()
            for node in range(3):
                engine.record(node, "hit" if node in plain else "miss")
            for node in (node for node in doubtful if node >= 3):
                engine.record(node, "hit")
            bounds = engine.bounds()
            false.append(bounds.errors < sum(node >= 3 for node in plain))
    return np.mean(false)


@pytest.mark.slow
def test_the_bound_holds_whoever_gets_the_audits_and_one_that_trusts_every_tester_does_not():
    assert false_share(0.7) <= 0.3 < false_share(0.7, version=2)


@pytest.mark.slow
def test_a_second_look_keeps_its_coverage_and_the_controls_do_not():
    starts, bold = (second_look.after_a_first_pass, second_look.from_the_start), 0
    for start, place in itertools.product(starts, second_look.PLACES):
        seen = Counter()
        for seed in range(20):
            seen.update(second_look.checked(start, place, seed, confidence=0.9))
        assert seen["stopped"] <= seen["ever"] <= 0.1 * 20
        assert seen["trusted"] > 0.1 * 20 or start is second_look.after_a_first_pass
        bold += seen["bold"]
    assert bold > 0.1 * 80  # twenty campaigns alone are too few to show it


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "checking", "from_the_start"),
    [("review-depression", 0.35, 1.3), ("review-nudging", 0.55, 1.3)],
)
def test_the_readings_that_a_second_look_takes(data, name, checking, from_the_start):
    for setting, most in zip(second_look.SETTINGS, (checking, from_the_start), strict=True):
        runs = [second_look.readings(name, setting, "at random", seed) for seed in range(3)]
        readings, recall = np.transpose(runs)
        assert readings.mean() <= most
        assert recall.min() >= 0.9


def test_a_first_pass_is_not_taken_for_its_own_second_reading(check, records, tmp_path):
    campaign = check(first := missing(records[1], 3))
    campaign.tell_many({node: first[node] for node in campaign.ask(20).nodes})
    campaign.labelling().write(tmp_path / "labelling.tsv")
    mended = pd.Series(records[1], name="label").rename_axis("node")
    mended.to_csv(tmp_path / "mended.csv")
    for name, message in (
        ("decisions.csv", "repeats the first pass"),
        ("mended.csv", "repeats the first pass on all but"),
        ("labelling.tsv", "380 rows"),
    ):
        with pytest.raises(gt.InputError, match=message):
            campaign.tell_many(tmp_path / name, by="bob")
    with pytest.raises(gt.InputError, match="380 rows"):
        gt.Campaign.create("t", None, tmp_path / "labelling.tsv", features=records[0], **SEARCH)
    assert not campaign.status().done


@pytest.mark.parametrize(
    ("readers", "testers", "whose"),
    [(1, 1, "a tester"), (1, 2, "each of the"), (2, 2, "either of two"), (2, 3, "one of any two")],
)
def test_the_certificate_says_whose_hits_it_covers(records, readers, testers, whose):
    table, truth, _ = records
    campaign = gt.Campaign.create("s", None, features=table[:40], readers=readers, **SEARCH)
    for by in "abc"[:testers]:
        campaign.tell_many({node: truth[node] for node in table.id[:40]}, by=by)
    assert f"what {whose}" in campaign.status().sentence()
