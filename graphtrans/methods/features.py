"""Labelling from node features: smooth them over the graph, fit a linear model, smooth that."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

import graphtrans_solvers as solvers  # so that only smoothing loads a kernel
from graphtrans.core import progress
from graphtrans.core.arrays import Bools, Floats, Ints
from graphtrans.core.errors import InputError
from graphtrans.core.graph import Graph
from graphtrans.core.labels import Labels
from graphtrans.core.node_features import NodeFeatures
from graphtrans.methods.base import Method, Scores

_STEPS = 8
# With few columns a row's length is itself the signal; with many it mostly reflects the degree.
_DIRECTION_COLUMNS = 16
_BALANCE = 0.75
# The model's own predictions count for 200 labels together, or less on a small graph.
_OWN_WEIGHT, _SURE_WEIGHT, _MOST_OWN_EXAMPLES = 200.0, 1.0, 10_000


class _Examples(NamedTuple):
    nodes: Ints
    codes: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class _Smoothed:
    """All that does not depend on the labels, so that every fit shares it."""

    graph: Graph
    walk: Any
    rows: Any
    informed: Bools


@dataclass(frozen=True, eq=False)
class Features(Method):
    """Ridge regression on smoothed features, whose output is smoothed again with the labels.

    Smoothing is 8 steps of ``Z ← alpha S Z + (1 - alpha) X``, where S has self-loops.
    The model is fitted twice; the second fit also learns from the first one's predictions.

    Parameters
    ----------
    features
        The result of `read_features`; for `label`, also anything that it takes. They must not
        derive from the labels.
    alpha
        How much a node takes from its neighbours; 0 ignores the graph.
    penalty
        The ridge penalty, for rows of length 1.

    References
    ----------
    Wu et al. (2019), "Simplifying graph convolutional networks"; Huang et al. (2021), "Combining
    label propagation and simple models out-performs graph neural networks".
    """

    name: ClassVar[str] = "features"
    source = "Wu et al., 2019; Huang et al., 2021"
    features: Any = field(default=None, repr=False)
    alpha: float = 0.8
    penalty: float = 4.0
    _kept: list[_Smoothed] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.alpha < 1:
            raise InputError(f"alpha must be at least 0 and below 1, but is {self.alpha}")
        if not 0 < self.penalty < np.inf:
            raise InputError(f"the penalty must be above 0, but is {self.penalty}")

    def describe(self) -> str:
        if not self.alpha:
            return "features (ridge regression on node features, without the graph)"
        return f"features (ridge regression on smoothed node features, alpha {self.alpha:g})"

    def encoded(self, graph: Graph) -> NodeFeatures:
        """Return the features, having checked that they are those of this graph's nodes."""
        if self.features is None:
            raise InputError(
                "the method 'features' has no features", "Give `features=` or `text=`."
            )
        if not isinstance(self.features, NodeFeatures) or self.features.names != graph.names:
            raise InputError(
                "the features were not read for this graph", "Give read_features(graph, …)."
            )
        return self.features

    def score(self, graph: Graph, labels: Labels) -> Scores:
        return self.score_with(graph, labels, self.penalty, self.alpha)

    def score_with(self, graph: Graph, labels: Labels, penalty: float, last: float) -> Scores:
        """Score with another ``penalty``, and with ``last`` for alpha in the last smoothing."""
        smoothed = self.smoothed(graph)

        def fit(examples: _Examples, alpha: float) -> Floats:
            values = np.maximum(_ridge(smoothed.rows, examples, len(labels.classes), penalty), 0)
            values[labels.nodes] = 0
            values[labels.nodes, labels.codes] = 1
            return np.asarray(smooth(smoothed.walk, values.astype(np.float32), alpha), np.float64)

        given = _Examples(labels.nodes, labels.codes, _balanced(labels.codes))
        own = _own_examples(fit(given, self.alpha), smoothed.informed & ~_marked(graph, labels))
        both: Any = map(np.concatenate, zip(given, own, strict=True))
        values = fit(_Examples(*both), last)
        return Scores(values, smoothed.informed | _marked(graph, labels), beyond_graph=True)

    def smoothed(self, graph: Graph) -> _Smoothed:
        """Return the smoothed features, which are made once for each graph."""
        for kept in self._kept:
            if kept.graph is graph:
                return kept
        matrix, walk = self.encoded(graph).matrix, looped_walk(graph)
        with progress.task("Smoothing the features", None):
            rows = smooth(walk, matrix, self.alpha)
        informed = rows.any(axis=1)
        self._kept[:] = [made := _Smoothed(graph, walk, normalised(rows), informed)]
        return made


def normalised(rows: Any) -> Any:
    """Centre float32 rows and scale them to a length of 1, in place. Rows of zeros stay so."""
    if not (informed := rows.any(axis=1)).any():
        return rows
    rows -= rows.mean(axis=0, where=informed[:, None], dtype=np.float64).astype(np.float32)
    rows[~informed] = 0
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if rows.shape[1] < _DIRECTION_COLUMNS:
        lengths = np.sqrt(np.mean(lengths**2, keepdims=True))
    rows /= np.maximum(lengths, 1e-12)
    return rows


def _marked(graph: Graph, labels: Labels) -> Bools:
    marks = np.zeros(graph.n_nodes, dtype=bool)
    marks[labels.nodes] = True
    return marks


def looped_walk(graph: Graph) -> Any:
    """Return S for the graph with a loop of typical weight at every node."""
    loop = graph.adjacency.data.mean() if graph.n_edges else 1.0
    scale = sparse.diags_array((graph.degrees + loop) ** -0.5)
    looped = graph.adjacency + loop * sparse.eye_array(graph.n_nodes)
    return sparse.csr_array(scale @ looped @ scale, dtype=np.float32)


def smooth(walk: Any, start: Any, alpha: float) -> Any:
    """Take 8 steps of ``Z ← alpha walk Z + (1 - alpha) start``."""
    smoothed, own = start.copy(), (1 - alpha) * start
    for _ in range(_STEPS if alpha else 0):
        smoothed = solvers.times(walk, smoothed)
        smoothed *= alpha
        smoothed += own
    return smoothed


def _balanced(codes: Ints) -> Floats:
    """Weigh classes nearly alike: with few labels, the largest would swamp the rest."""
    counts = np.bincount(codes)
    return np.asarray((len(codes) / np.count_nonzero(counts) / counts[codes]) ** _BALANCE)


def _own_examples(values: Floats, candidates: Bools) -> _Examples:
    """Take the model's predictions as examples, each in proportion to its lead."""
    nodes = np.flatnonzero(candidates & values.any(axis=1))
    nodes = nodes[:: len(nodes) // _MOST_OWN_EXAMPLES + 1]
    codes, ranked = values[nodes].argmax(axis=1), np.sort(values[nodes], axis=1)
    if not len(nodes) or values.shape[1] < 2:
        return _Examples(nodes, codes, np.zeros(len(nodes)))
    weights = (ranked[:, -1] - ranked[:, -2]) / ranked.sum(axis=1) * _balanced(codes)
    return _Examples(nodes, codes, weights * min(_OWN_WEIGHT / (weights.sum() or 1), _SURE_WEIGHT))


def _ridge(rows: Any, examples: _Examples, n_classes: int, penalty: float) -> Floats:
    """Regress each class's indicator on the examples' rows, and predict it for all rows."""
    known, targets = rows[examples.nodes].astype(np.float64), np.eye(n_classes)[examples.codes]
    centre, base = (np.average(part, axis=0, weights=examples.weights) for part in (known, targets))
    known -= centre
    weighted = known.T * examples.weights
    gram = weighted @ known + penalty * np.eye(rows.shape[1])
    slopes = np.linalg.solve(gram, weighted @ (targets - base))
    return np.asarray(rows @ slopes.astype(np.float32) + (base - centre @ slopes))
