"""Edges between the rows of a feature matrix: their weights, and each row's nearest others.

Ties are broken by lot, never by the order of the rows. Labelled rows often come first, and if they
won every tie, they would become the hubs of the graph.
"""

import hashlib
import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphtrans.core import progress
from graphtrans.core.arrays import Floats, Ints, Sparse
from graphtrans.core.errors import InputError

MOST_FULLY_JOINED_ROWS = 10_000
_MOST_NEIGHBOUR_PAIRS = 200_000_000
_ROWS_PER_SEARCH = 4_096
# An exact search is quadratic in the distinct rows, unless there are very few columns.
_MOST_EXACT_ROWS, _MOST_EXACT_SPARSE_ROWS, _FEW_COLUMNS = 20_000, 50_000, 6
_MOST_APPROXIMATE_NEIGHBOURS = 100
_SPARSE_DIRECTIONS = 64


def check_sigma(sigma: float) -> None:
    """Refuse a width that is not a positive number."""
    if not 0 < sigma < math.inf:
        raise InputError(f"sigma must be a positive number, but is {sigma}", "Try 0.3.")


def squared_distances(features: Any) -> Floats:
    """Return the squared distance between every two rows."""
    if (rows := features.shape[0]) > MOST_FULLY_JOINED_ROWS:
        raise InputError(
            f"joining every pair of {rows:,} rows takes too much memory "
            f"(the limit is {MOST_FULLY_JOINED_ROWS:,} rows)",
            "Add `neighbours=10` to join near rows only.",
        )
    products = features @ features.T
    products = products.toarray() if sparse.issparse(products) else products
    lengths = products.diagonal().copy()
    # In this order, the result is symmetric to the last bit.
    distances = np.add.outer(lengths, lengths)
    distances -= products + products.T
    return np.asarray(np.maximum(distances, 0, out=distances))


def rbf_weights(squared: Floats, sigma: float) -> Floats:
    """Return ``exp(−‖x − x′‖² / 2σ²)``; 0 where float64 has no full precision left."""
    check_sigma(sigma)
    with np.errstate(over="ignore", under="ignore"):
        weights = np.exp(squared / sigma / (-2 * sigma))
    weights[weights < np.finfo(np.float64).tiny] = 0
    return np.asarray(weights)


def rbf_adjacency(squared: Floats, sigma: float) -> Sparse:
    """Join every pair of rows, given the matrix of their squared distances."""
    weights = rbf_weights(squared, sigma)
    np.fill_diagonal(weights, 0)
    joined = weights > 0
    columns = np.broadcast_to(np.arange(len(weights), dtype=np.int32), weights.shape)[joined]
    starts = np.concatenate([[0], np.cumsum(joined.sum(axis=1))]).astype(np.int32)
    return sparse.csr_array((weights[joined], columns, starts), shape=weights.shape)


class NearestRows(NamedTuple):
    """Row by row, the neighbours and their distances, nearest first."""

    rows: Ints
    distances: Floats
    exact: bool


def nearest_rows(features: Any, neighbours: int, names: Sequence[str] | None = None) -> NearestRows:
    """Find each row's nearest other rows. With ``names``, the rows' order changes nothing."""
    n = features.shape[0]
    if not isinstance(neighbours, Integral) or neighbours < 1:
        raise InputError(f"neighbours must be a whole number of 1 or more, but is {neighbours}")
    count = min(int(neighbours), n - 1)
    if count * n > _MOST_NEIGHBOUR_PAIRS:
        raise InputError(f"{count:,} neighbours of {n:,} rows are too many", "Ask for fewer.")
    features = (sparse.csr_array if sparse.issparse(features) else np.asarray)(
        features, dtype=float
    )
    order = np.arange(n) if names is None else np.array(sorted(range(n), key=names.__getitem__))
    points = _canonical(features[order])
    content = points.data if sparse.issparse(points) else points
    rng = np.random.default_rng(list(hashlib.sha256(content).digest()))
    lots = rng.permutation(n)
    order, points = order[lots], points[lots]
    firsts, groups = _distinct(points, rng)
    near, exact = _nearest_points(points[firsts], min(count, len(firsts) - 1), rng)
    nearest = np.empty((n, count), dtype=np.int32)
    nearest[order] = order[_members(groups, near, count, rng)]
    return NearestRows(nearest, _distances(features, nearest), exact)


def _canonical(points: Any) -> Any:
    """Undo what the rows' order did to the encoding: the last bits, and the order of columns."""
    largest = abs(points).max(axis=0)
    exponents = 36 - np.frexp(largest.toarray().ravel() if sparse.issparse(largest) else largest)[1]
    values = points.data if sparse.issparse(points) else points
    shifts = exponents[points.indices] if sparse.issparse(points) else exponents
    # Adding 0 turns -0 into 0.
    values[:] = np.ldexp(np.rint(np.ldexp(values, shifts)), -shifts) + 0.0
    keys = np.random.default_rng(0).random(points.shape[0]) @ points
    points = points[:, np.argsort(keys)]
    return points.sorted_indices() if sparse.issparse(points) else np.ascontiguousarray(points)


def _distinct(points: Any, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the first of each group of equal rows, in their order, and each row's group."""
    if sparse.issparse(points):
        points = np.ascontiguousarray(points @ rng.random((points.shape[1], 2)))
    keys = points.view(f"V{points.strides[0]}").ravel()
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[groups]


def _nearest_points(points: Any, count: int, rng: np.random.Generator) -> tuple[Ints, bool]:
    """Return the nearest others of distinct points, and whether the search was exact."""
    n, width = points.shape
    most = _MOST_EXACT_SPARSE_ROWS if sparse.issparse(points) else _MOST_EXACT_ROWS
    if n <= most or width <= _FEW_COLUMNS or count > _MOST_APPROXIMATE_NEIGHBOURS:
        return _exact(points, count), True
    from graphtrans_solvers import approximate_neighbours, leading_directions

    dense = points
    if sparse.issparse(points):
        scaled = (points / abs(points).max()).astype(np.float32)
        dense = points @ leading_directions(scaled, min(_SPARSE_DIRECTIONS, width), steps=3).T
    with progress.task("Finding neighbours", 1.0) as advance:
        candidates = approximate_neighbours(dense, count, rng, advance)
    best = np.argsort(_distances(points, candidates), axis=1, kind="stable")[:, :count]
    return np.take_along_axis(candidates, best, axis=1), False


def _exact(points: Any, count: int) -> Ints:
    from sklearn.neighbors import NearestNeighbors

    n, width = points.shape
    tree = width <= _FEW_COLUMNS and not sparse.issparse(points)
    if not sparse.issparse(points):
        points = points - points.mean(axis=0)  # products lose the gaps between far-off points
    search = NearestNeighbors(n_neighbors=count + 1, algorithm="kd_tree" if tree else "brute")
    search.fit(points)
    nearest = np.empty((n, count), dtype=np.int32)
    with progress.task("Finding neighbours", n) as advance:
        for start in range(0, n, _ROWS_PER_SEARCH):
            block = slice(start, start + _ROWS_PER_SEARCH)
            found = search.kneighbors(points[block], return_distance=False)
            own = found == np.arange(n)[block, np.newaxis]
            own[~own.any(axis=1), -1] = True  # among nearly equal rows, one may not find itself
            nearest[block] = found[~own].reshape(len(found), count)
            advance(len(found))
    return nearest


def _members(groups: Ints, near: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Draw ``count`` other rows for each: from its own group, and then from the ``near`` ones."""
    n, sizes = len(groups), np.bincount(groups)
    if len(sizes) == n:
        return near
    members, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
    sources = np.column_stack([groups, near[groups]])
    offered = sizes[sources]
    offered[:, 0] -= 1
    taken = np.diff(np.minimum(offered.cumsum(axis=1), count), prepend=0).ravel()
    source, size, wanted = (np.repeat(a, taken) for a in (sources, offered, taken))
    # One member from each of as many stretches of the group as are wanted, so none comes twice.
    stretch = np.arange(n * count) - np.repeat(np.cumsum(taken) - taken, taken)
    places = rng.integers(stretch * size // wanted, (stretch + 1) * size // wanted) + starts[source]
    own = np.repeat(np.argsort(members), count)
    places += (source == np.repeat(groups, count)) & (places >= own)
    return np.asarray(members[places].reshape(n, count))


def _distances(points: Any, nearest: Ints) -> Floats:
    distances = np.empty(nearest.shape)
    for start in range(0, len(nearest), _ROWS_PER_SEARCH):
        block = slice(start, start + _ROWS_PER_SEARCH)
        for place, others in enumerate(nearest[block].T):
            gaps = points[block] - points[others]
            distances[block, place] = (gaps * gaps).sum(axis=1)
    return np.sqrt(distances)
