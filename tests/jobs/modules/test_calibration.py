"""Random input must give nothing, whichever way it reaches `modules`; real input must."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphtrans as gt
from graphtrans.methods.modules import calibration
from graphtrans.methods.modules.enrichment import MatchedSets
from tests.jobs.modules.planted import GRAPH, LISTED, MEMBERS, SETS

SEEDS = MEMBERS["A"][:15]


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(calibration, "LISTS", 99)
    monkeypatch.setattr(calibration, "_RANKINGS", {np.inf: 19})


def random_genes(count, seed):
    return list(np.random.default_rng(seed).choice(GRAPH.names, count, replace=False))


def claims(found):
    """Whether it is called connected, whether a set is claimed, and whether one seems rich."""
    sets = [*found.sets, *(one for module in found.modules for one in module.sets)]
    return [
        found.connectivity.p_value <= 0.05,
        any(one.significant for one in sets),
        any(one.adjusted_p_value <= 0.05 for one in sets),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"alpha": 0.8, "method": "diffusion"}])
def test_the_table_of_a_ranking_from_random_seeds_gives_nothing(files, options):
    found = []
    for seed in range(20):
        (files / "seeds.txt").write_text("\n".join(random_genes(8, seed)))
        table = files / "ranking.tsv"
        gt.rank(files / "edges.tsv", files / "seeds.txt", p_values=False, output=table, **options)
        found.append(gt.modules(GRAPH, table, files / "sets.gmt", top=30, all_sets=True))
    assert all((one.chosen.recipe is None) == bool(options) for one in found)
    connected, claimed, seeming = np.sum(list(map(claims, found)), axis=0)
    assert connected <= 3 and claimed <= 3 and seeming >= 15


@pytest.mark.slow
def test_random_lists_and_random_scores_give_nothing():
    lists = [gt.modules(GRAPH, random_genes(80, i), SETS, all_sets=True) for i in range(20)]
    noise = np.random.default_rng(0).exponential(size=(12, GRAPH.n_nodes)) ** 3
    rankings = (
        gt.rank(GRAPH, scores=pd.Series(row, GRAPH.names), score_kind="heat", p_values=False)
        for row in noise
    )
    for found in (lists, [gt.modules(GRAPH, one, SETS, all_sets=True) for one in rankings]):
        connected, claimed, seeming = np.sum(list(map(claims, found)), axis=0)
        assert connected <= 3 and claimed <= 3 and seeming > len(found) / 2


@pytest.mark.parametrize(("options", "runs"), [({}, 19), ({"alpha": 0.8}, 99)])
def test_real_seeds_give_their_set_whether_or_not_the_ranking_can_be_remade(files, options, runs):
    gt.rank(GRAPH, SEEDS, p_values=False, output=files / "ranking.csv", **options)
    found = gt.modules(GRAPH, files / "ranking.csv", SETS, top=30)
    assert found.connectivity.random_runs == runs and found.connectivity.p_value == 1 / (1 + runs)
    assert {one.name for module in found.modules for one in module.sets} == {"A"}
    names = [module.name for module in found.modules]
    assert "A" in names and len(set(names)) == len(names)


@pytest.mark.slow
def test_a_ranking_gives_the_same_from_memory_a_file_and_the_store(tmp_path):
    gt.Store().import_graph("net", GRAPH)
    table = tmp_path / "ranking.xlsx"
    ranking = gt.rank("db:net", SEEDS, p_values=False, output=table, save_as="my_run")
    sources = ranking, table, "attribute:my_run_rank"
    first, *others = (gt.modules("db:net", one, SETS, top=20) for one in sources)
    assert first.connectivity.random_runs == 19
    assert all(one.to_dict()["modules"] == first.to_dict()["modules"] for one in others)
    assert all(one.connectivity == first.connectivity for one in others)


def test_nothing_is_claimed_of_nodes_that_a_run_picked_from_unknown_input(tmp_path):
    whole, cut, many, labelled = (tmp_path / f"{i}.tsv" for i in range(4))
    table = gt.rank(GRAPH, SEEDS, p_values=False, output=whole).to_frame()
    table.sort_values("score", ascending=False).head(40).to_csv(cut, sep="\t", index=False)
    two = {name: SETS[name][:8] for name in "AB"}
    gt.rank(GRAPH, two, multi_label=True, p_values=False, top=30, output=many)
    gt.label(GRAPH, {nodes[0]: name for name, nodes in MEMBERS.items()}, "cm", output=labelled)
    cases = {whole: {"score_column": "score", "strong": "high"}, cut: {}}
    cases |= {many: {"sets": ["A"]}, labelled: {"sets": ["A"]}}
    for source, options in cases.items():
        found = gt.modules(GRAPH, source, SETS, **options)
        assert found.connectivity.p_value is None and "Connected" not in found.facts()
        assert not found.sets and not any(module.sets for module in found.modules)
        assert "nothing is claimed" in found.warnings[-1]
    assert gt.modules(GRAPH, whole, SETS, sets=["positive"]).connectivity.p_value == 0.01


def test_the_bound_on_a_sets_p_value_lies_above_the_simulated_one(world):
    graph, rng = world[0], np.random.default_rng(0)
    members = rng.random((graph.n_nodes, 30)) < (graph.degrees / graph.degrees.mean() / 6)[:, None]
    pool = calibration.MatchedPool.of(graph, np.arange(graph.n_nodes))
    everyone = np.ones(graph.n_nodes, dtype=bool)
    sets = MatchedSets.of(sparse.csr_array(members), everyone, pool.band_of)
    hubs = np.argsort(-graph.degrees)[:60:3]
    p = np.array([sets.p_values(nodes) for nodes in pool.draws(hubs, 400, 0)])
    assert 0.002 < np.mean(p <= 0.05) <= 0.05 and np.mean(p <= 0.01) <= 0.01


def test_hubs_get_no_credit_for_their_edges(world):
    graph = world[0]
    hubs = np.argsort(-graph.degrees)[:40:2]
    found = gt.modules(graph, [graph.names[node] for node in hubs]).connectivity
    assert found.edges == graph.subgraph(hubs).n_edges
    assert found.expected_edges > 5 * graph.n_edges * (20 / graph.n_nodes) ** 2
    assert found.p_value > 0.01


def test_no_two_modules_share_a_name():
    found = gt.modules(GRAPH, LISTED, {**SETS, "both": LISTED}, resolution=3)
    names = [module.name for module in found.modules]
    assert len(names) == len(set(names)) > 3 and {"A", "B"} <= set(names)


def test_the_p_values_of_a_plain_list_come_with_their_assumption():
    assert "chosen without using this network" in gt.modules(GRAPH, SEEDS).facts()["Assumes"]
