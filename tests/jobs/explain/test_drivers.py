import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import graphtrans as gt
from graphtrans.methods.learned.tracing import trace
from tests.graphs import communities, draw

GRAPH, TRUTH = communities(n=450, agreement=0.6)
GIVEN, CODES = draw(TRUTH, 150), np.arange(450) % 3
UNKNOWN = [name for name in GRAPH.names if name not in GIVEN][:12]
RECORDS = gt.Graph.from_edges([], nodes=GRAPH.names)
RNG = np.random.default_rng(0)
TEXTS = {
    name: " ".join([*(f"w{w}" for w in RNG.integers(200, size=6)), f"about{TRUTH[name].lower()}"])
    for name in GRAPH.names
}


@pytest.fixture(scope="module")
def with_texts():
    return gt.label(GRAPH, GIVEN, features=TEXTS, sample="curated")


@pytest.mark.slow
def test_the_kinds_of_evidence_lead_from_an_average_node_to_the_score(with_texts):
    stack = with_texts.prediction.fitted
    usual = softmax(stack.biases + sum(t.of(t.model.centre) for t in stack.terms))
    for name in UNKNOWN[:3]:
        for code, label in enumerate(stack.labels.classes):
            why = gt.explain(GRAPH, with_texts, name, label=label)
            score = with_texts.scores[GRAPH.index[name], with_texts.classes.index(label)]
            assert why.score == pytest.approx(score)
            assert why.drivers.usual == pytest.approx(usual[code], abs=1e-5)


@pytest.mark.slow
def test_the_telling_word_is_named_and_so_are_labels_that_share_it(with_texts):
    agreeing = []
    for name in UNKNOWN:
        why = gt.explain(GRAPH, with_texts, name, top=3)
        first = why.drivers.features[0]
        assert first.feature == f"the word 'about{TRUTH[name].lower()}' in text"
        assert first.high and first.value > 0
        assert "features" in next(iter(why.drivers.evidence))
        agreeing.append(
            [(part.value > 0) == (part.label == why.label) for part in why.contributions]
        )
    # A regression may give a label a negative weight, so that it counts against its own class.
    assert all(leading for leading, *_ in agreeing) and np.mean(agreeing) > 0.9
    assert first.feature in why.summary()
    assert json.loads(json.dumps(why.to_dict()))["drivers"]["features"][0]["high"] is True
    assert any(first.feature in tick.get_text() for tick in why.plot().get_yticklabels())


def test_a_given_label_has_no_part_in_its_own_probability(with_texts):
    name = next(iter(GIVEN))
    why = gt.explain(GRAPH, with_texts, name, top=200)
    assert name not in [part.node for part in why.contributions]
    assert "what the others suggest" in why.warnings[-1]


@pytest.mark.slow
def test_a_column_is_named_though_only_trees_can_use_it():
    table = pd.DataFrame(RNG.normal(size=(450, 4)), GRAPH.names, ["age", "dose", "mass", "ph"])
    truth = dict(zip(GRAPH.names, np.where(table.dose.abs() > 0.7, "ill", "well"), strict=True))
    result = gt.label(RECORDS, draw(truth, 150), features=table, sample="curated")
    whys = [gt.explain(RECORDS, result, name) for name in UNKNOWN]
    assert sum(why.drivers.features[0].feature == "dose" for why in whys) >= 10
    assert whys[0].contributions[0].node in whys[0].summary()


@pytest.mark.slow
def test_without_features_the_labels_nearby_account_for_the_change():
    graph, truth = communities(n=450, agreement=0.85)
    result = gt.label(graph, labels := draw(truth, 150), "learned", sample="curated")
    stack = result.prediction.fitted
    nodes = [graph.index[name] for name in truth if name not in labels][:20]
    traces = [trace(stack, node, 0) for node in nodes]
    traced, whole = np.array([[t.labels.sum(), sum(t.kinds.values())] for t in traces]).T
    assert np.abs(traced - whole).sum() < 0.2 * np.abs(whole).sum()
    whys = [gt.explain(graph, result, graph.names[node]) for node in nodes]
    assert sum(len(why.contributions[0].path) <= 3 for why in whys) >= 18
    assert not whys[0].drivers.features
