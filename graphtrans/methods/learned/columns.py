"""The columns that the models learn from.

Those of the graph and the features use no label, so all fits share them. Those of the labels
nearby leave each node's own label out exactly.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphtrans.core import progress
from graphtrans.core.arrays import Floats
from graphtrans.core.graph import Graph
from graphtrans.core.node_features import NodeFeatures
from graphtrans.methods.diffusion import diffuse
from graphtrans.methods.features import Features, looped_walk, normalised, smooth
from graphtrans.methods.learned.signals import (
    FEATURES_NEARBY,
    OWN_FEATURES,
    PLACE,
    SMOOTHED,
    FeatureSignal,
    Signal,
)
from graphtrans_solvers import orthonormal, times

FEATURE_ALPHA = 0.8
_LEADING = 16
# Roles have variance 1, and sit beside class shares in one regression.
ROLE_SCALE = 0.2
_graph_columns: WeakKeyDictionary[Graph, "GraphColumns"] = WeakKeyDictionary()
_MOST_VECTORS, _FEWEST_VECTORS, _MOST_CELLS = 128, 16, 30_000_000
_POWER_STEPS, _SPARE_VECTORS = 5, 10
# Beyond this, a copy of the graph in igraph would take more memory than all else.
_MOST_IGRAPH_EDGES = 3_000_000
_DAMPING = 0.85
# A node's votes start from the class shares, which count for this many labels at each distance.
_PRIOR_VOTES = (0.5, 0.1)


@dataclass(frozen=True, eq=False)
class GraphColumns:
    """A graph with edges, as columns."""

    mean: Any
    """Averages over the neighbours."""
    walk: Any
    roles: Signal
    spectrum: Signal
    smooth_spectrum: Signal

    @classmethod
    def of(cls, graph: Graph) -> "GraphColumns":
        """Return the columns, which are kept for as long as the graph lives."""
        if (columns := _graph_columns.get(graph)) is None:
            walk, vectors = looped_walk(graph), spectrum(graph)
            smoothed = smooth(walk, vectors, FEATURE_ALPHA)
            values = ROLE_SCALE * roles(graph), *map(normalised, (vectors, smoothed))
            made = cls(neighbour_mean(graph), walk, *(Signal(PLACE, v) for v in values))
            columns = _graph_columns.setdefault(graph, made)
        return columns


@dataclass(frozen=True, eq=False)
class FeatureColumns:
    """A graph's node features, as they are and as the neighbours have them."""

    graph: Graph
    features: NodeFeatures
    linear: Features
    """The `features` method, which holds the smoothed columns."""
    smoothed: FeatureSignal
    steps: tuple[FeatureSignal, ...]
    """The node's own features and, if there are edges, their means at one and two steps."""
    leading: tuple[FeatureSignal, ...]
    """The same, on their few principal axes."""

    @classmethod
    def of(cls, graph: Graph, features: NodeFeatures) -> "FeatureColumns":
        """Make the columns."""
        linear = Features(features, FEATURE_ALPHA if graph.n_edges else 0.0)
        kind, reach = (FEATURES_NEARBY, SMOOTHED) if graph.n_edges else (OWN_FEATURES, 0)
        smoothed = FeatureSignal(kind, linear.smoothed(graph).rows, reach)
        steps = [FeatureSignal(OWN_FEATURES, own := normalised(features.matrix.copy()), 0)]
        if graph.n_edges:
            mean = GraphColumns.of(graph).mean.astype(np.float32)
            for reach in (1, 2):
                steps.append(FeatureSignal(FEATURES_NEARBY, mean @ steps[-1].values, reach))
        leading = steps
        if own.shape[1] > _LEADING:
            axes = np.linalg.eigh((own.T @ own).astype(np.float64))[1][:, : -_LEADING - 1 : -1]
            axes = signed(axes).astype(np.float32)
            leading = [FeatureSignal(v.kind, v.values @ axes, v.reach, axes) for v in steps]
        return cls(graph, features, linear, smoothed, tuple(steps), tuple(leading))


def neighbour_mean(graph: Graph) -> Any:
    """Return P = D^-1 W, which averages over each node's neighbours; 0 for an isolated node."""
    matrix = graph.adjacency
    shares = matrix.data / np.repeat(graph.degrees, np.diff(matrix.indptr))
    return sparse.csr_array((shares, matrix.indices, matrix.indptr), matrix.shape)


def relative_degrees(graph: Graph) -> Floats:
    """Return the degrees in units of the mean edge weight."""
    return np.asarray(graph.degrees / (graph.adjacency.data.mean() if graph.n_edges else 1.0))


def roles(graph: Graph) -> Any:
    """Return a few standardised columns that tell hubs from leaves, and cliques from stars.

    They are log degree, its mean at one and two steps, PageRank, core number and clustering.
    """
    mean, degrees = neighbour_mean(graph), relative_degrees(graph)
    root, logs = np.sqrt(np.maximum(degrees, 1e-6)), np.log1p(degrees)
    page_rank = root * diffuse(graph, 1 / root, _DAMPING)
    columns = [logs, mean @ logs, mean @ (mean @ logs), np.log(np.maximum(page_rank, 1.0))]
    if graph.n_edges <= _MOST_IGRAPH_EDGES:
        import igraph

        plain = igraph.Graph(n=graph.n_nodes, edges=np.column_stack(graph.edges()[:2]))
        columns += [np.log1p(plain.coreness()), plain.transitivity_local_undirected(mode="zero")]
    return standardised(np.column_stack(columns))


def spectrum(graph: Graph) -> Any:
    """Return the leading singular vectors of the adjacency matrix, times their singular values.

    Rows and columns are divided by the root of degree plus mean degree, so that neither hubs nor
    tiny components take the leading vectors. A few steps of subspace iteration approximate them.
    """
    size = graph.n_nodes
    count = min(int(np.clip(_MOST_CELLS // size, _FEWEST_VECTORS, _MOST_VECTORS)), size)
    scale = sparse.diags_array((graph.degrees + graph.mean_degree) ** -0.5)
    matrix = sparse.csr_array(scale @ graph.adjacency @ scale, dtype=np.float32)
    # The random start follows the names, so that the order of a file's rows changes nothing.
    basis = np.empty((size, min(count + _SPARE_VECTORS, size)), dtype=np.float32)
    by_name = sorted(range(size), key=graph.names.__getitem__)
    basis[by_name] = np.random.default_rng(0).standard_normal(basis.shape, dtype=np.float32)
    with progress.task("Placing the nodes in the graph", _POWER_STEPS) as advance:
        for _ in range(_POWER_STEPS):
            basis = orthonormal(times(matrix, times(matrix, basis)))
            advance(1)
    values, axes = np.linalg.eigh((basis.T @ times(matrix, basis)).astype(np.float64))
    leading = np.argsort(-np.abs(values), kind="stable")[:count]
    return signed(basis @ (axes[:, leading] * np.abs(values[leading])).astype(np.float32))


def signed(vectors: Any) -> Any:
    """Flip columns so that each is skewed to the right; an eigenvector's sign is arbitrary."""
    vectors *= np.where(np.einsum("ij,ij,ij->j", vectors, vectors, vectors) < 0, -1, 1)
    return vectors


def standardised(columns: Floats) -> Any:
    """Give each column mean 0 and variance 1, in float32. One that hardly varies becomes 0."""
    spread = columns.std(axis=0)
    scaled = (columns - columns.mean(axis=0)) / np.where(spread > 1e-4, spread, np.inf)
    return scaled.astype(np.float32)


def two_steps(out: Any, back: Any, marks: Floats, via: Floats) -> Floats:
    """Return ``out @ diag(v) @ back @ marks`` for each column v of ``via``, side by side.

    Row i of ``out`` and column i of ``back`` are the same node. Walks that return to it are
    left out, so row i of the result does not depend on row i of ``marks``.
    """
    returning, halfway = out.multiply(back.T) @ via, back @ marks
    columns = range(via.shape[1])
    return np.hstack([out @ (via[:, [j]] * halfway) - returning[:, [j]] * marks for j in columns])


def vote_shares(counts: Floats, prior: Floats, steps: int) -> Floats:
    """Turn the counts at so many steps into shares, which are the ``prior`` if there are none."""
    counts, votes = np.maximum(counts, 0), _PRIOR_VOTES[steps - 1]
    return np.asarray((counts + votes * prior) / (counts.sum(axis=1, keepdims=True) + votes))
