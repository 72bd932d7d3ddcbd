"""Products with ``P = (I − αS)⁻¹`` less its diagonal, accurate in every entry.

Entries of P can span hundreds of orders of magnitude, and callers divide one by another, so a
small residual is not enough. ``I − αS`` has no positive entry off its diagonal: elimination without
pivoting, and Gauss-Seidel sweeps from zero, then add only numbers of one sign, and keep the
relative accuracy of each entry until it underflows.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from graphtrans_solvers.arrays import Floats, Ints
from graphtrans_solvers.compiling import kernel
from graphtrans_solvers.linear.diffusion import DiffusionSystem, NotConvergedError, solve_diffusion
from graphtrans_solvers.linear.operators import prepare_operator
from graphtrans_solvers.linear.self_influence import diagonal_bounds

Pair: TypeAlias = tuple[Floats, Floats]

MOST_FACTORED_NODES = 25_000  # finding an elimination order can take minutes beyond this
MOST_FACTOR_ENTRIES = 15_000_000
MOST_SWEPT_ENTRIES = 1e12  # most of an hour
# Taking a node's own term from a sum a million times smaller leaves too few digits.
_CANCELLED = 1e-6
_BLOCK = 16
_ENTRY_ERROR, _NEARLY_ROUNDING = 1e-6, 1e-15
# Where bounds on the diagonal will do, its exact value may cost only a few seconds.
_QUICK_NODES, _QUICK_PRODUCTS, _QUICK_SWEPT_ENTRIES = 8_000, 1e9, 2e7


class TooCostlyError(ArithmeticError):
    """The graph is too large to factorise, and sweeping it would take too long."""


def is_dense(matrix: Any) -> bool:
    """Say whether a dense copy takes no more than a few times the memory of the sparse one."""
    return bool(matrix.shape[0] ** 2 <= 10 * matrix.nnz)


class DenseInfluence:
    """P itself, for a graph that is dense already."""

    def __init__(self, normalised: Any, alpha: float) -> None:
        from scipy.linalg import lapack

        system = (normalised * -alpha).toarray(order="F")
        np.fill_diagonal(system, 1.0)
        factor, failed = lapack.dpotrf(system, overwrite_a=True)
        if failed:
            raise ArithmeticError(f"alpha = {alpha} is too close to 1")
        upper, _ = lapack.dpotri(factor, overwrite_c=True)
        np.fill_diagonal(upper, 0.0)
        self.matrix: Floats = np.ascontiguousarray(upper + upper.T)

    def rows(self, nodes: Ints) -> Floats:
        """Return these rows of P, each with 0 for the node itself."""
        return self.matrix[nodes]

    def sums(self, sets: Ints, kinds: Ints, n_kinds: int) -> Floats:
        """Sum those rows over each set of nodes, kind by kind: the shape is (sets, kinds, n).

        ``sets`` has a row of nodes for each set, and ``kinds`` gives each node's kind.
        """
        sums = np.zeros((len(sets), n_kinds, len(self.matrix)))
        _sum_rows(self.matrix, sets.astype(np.int64), kinds.astype(np.int64), sums)
        return sums

    def sums_and_rows(self, sets: Ints, kinds: Ints, n_kinds: int, others: Ints) -> Pair:
        """Return `sums`, and the rows of each set's ``others``."""
        return self.sums(sets, kinds, n_kinds), self.matrix[others]


class SparseInfluence:
    """The same products from a sparse factorisation or, on a large graph, from sweeps.

    With ``may_bound``, a diagonal that is costly to find is only bounded. At a node of the set, the
    sum for the node's own kind is then too small, by no more than its ``slack``.
    """

    def __init__(
        self, adjacency: Any, normalised: Any, alpha: float, components: Ints, may_bound: bool
    ) -> None:
        self._adjacency, self._may_bound = adjacency, may_bound
        self.slack: Floats = np.zeros(len(components))
        self._step = sparse.csr_array(alpha * normalised)
        self._alpha = alpha
        self._components = components
        self._factor = _ExactFactor.of(self._step, quick=may_bound)
        self._diagonal: Floats = np.zeros(len(components))  # 0 until known
        if self._factor is not None:
            self._diagonal = self._factor.inverse_diagonal()

    def prepare(self, nodes: Ints, advance: Callable[[float], None] = lambda share: None) -> None:
        """Find P's diagonal at these nodes, which takes a solve each if there is no factor."""
        missing = nodes[self._diagonal[nodes] == 0]
        if self._may_bound and len(missing) * self._step.nnz > _QUICK_SWEPT_ENTRIES:
            for block in np.array_split(missing, len(missing) // 4096 + 1):
                low, high = diagonal_bounds(self._step, self._alpha, block)
                self._diagonal[block], self.slack[block] = high, high - low
                advance(len(block) / len(missing))
            return
        if len(missing) * self._step.nnz * 20 / (1 - self._alpha) > MOST_SWEPT_ENTRIES:
            raise TooCostlyError(f"it would take {len(missing):,} separate solves")
        for start in range(0, len(missing), _BLOCK):
            block = missing[start : start + _BLOCK]
            self._diagonal[block] = self._whole_rows(block)[np.arange(len(block)), block]
            advance(len(block) / len(missing))

    def rows(self, nodes: Ints) -> Floats:
        """Return these rows of P, each with 0 for the node itself."""
        rows = self._whole_rows(nodes)
        rows[np.arange(len(nodes)), nodes] = 0
        return rows

    def sums(self, sets: Ints, kinds: Ints, n_kinds: int) -> Floats:
        """Sum those rows as `DenseInfluence.sums` does, with one block solve for each set.

        At a node of the set, an entry's error is small beside the total over all kinds.
        """
        return self.sums_and_rows(sets, kinds, n_kinds, sets[:, :0])[0]

    def sums_and_rows(self, sets: Ints, kinds: Ints, n_kinds: int, others: Ints) -> Pair:
        """Return `sums`, and the rows of each set's ``others``, which share its solve."""
        solved = np.zeros((len(sets), n_kinds + others.shape[1], len(kinds)))
        for block, nodes, singles in zip(solved, np.sort(sets), others, strict=True):
            own = n_kinds + np.arange(len(singles)), singles
            block[kinds[nodes], nodes] = block[own] = 1
            spread = self._solve(block)
            spread[own] = 0
            self._drop_own_terms(spread[:n_kinds], block[:n_kinds], nodes)
            block[:] = spread
        return solved[:, :n_kinds], solved[:, n_kinds:]

    def _drop_own_terms(self, spread: Floats, sources: Floats, nodes: Ints) -> None:
        alone = np.bincount(self._components[nodes])[self._components[nodes]] == 1
        spread[:, nodes[alone]] = 0
        nodes = nodes[~alone]
        self.prepare(nodes)
        own = sources[:, nodes] * self._diagonal[nodes]
        spread[:, nodes] = np.maximum(spread[:, nodes] - own, 0)
        cancelled = nodes[spread[:, nodes].sum(axis=0) < _CANCELLED * own.sum(axis=0)]
        for start in range(0, len(cancelled), _BLOCK):
            block = cancelled[start : start + _BLOCK]
            spread[:, block] = sources @ self.rows(block).T

    def _whole_rows(self, nodes: Ints) -> Floats:
        units = np.zeros((len(nodes), len(self._diagonal)))
        units[np.arange(len(nodes)), nodes] = 1
        return self._solve(units)

    @cached_property
    def _system(self) -> DiffusionSystem:
        return DiffusionSystem(prepare_operator(self._adjacency), self._alpha)

    def _by_gradients(self, sources: Floats) -> Floats | None:
        """Solve many times faster than sweeps do, if the residual vouches for every entry."""
        columns, tol = np.ascontiguousarray(sources.T), _NEARLY_ROUNDING / (1 - self._alpha)

        def residuals(found: Floats) -> Floats:
            return np.asarray(columns - found + self._step @ found)

        try:
            found = solve_diffusion(self._system, columns, tol)
            if (vouched := self._vouched(sources, found, tol * _norms(columns))) is not None:
                return vouched
            found += solve_diffusion(self._system, residuals(found), 1e-4)
        except NotConvergedError:
            return None
        return self._vouched(sources, found, _norms(residuals(found)))

    def _vouched(self, sources: Floats, found: Floats, residuals: Floats) -> Floats | None:
        """Return the columns ``found`` as rows, if such residuals leave every entry sure."""
        solutions = np.ascontiguousarray(found.T)
        for given, solution, residual in zip(sources, solutions, residuals, strict=True):
            rounding = 2 * np.finfo(float).eps * np.linalg.norm(solution)
            reached = np.bincount(self._components, given)[self._components] > 0
            least = solution.min(initial=np.inf, where=reached)
            if not (residual + rounding) / (1 - self._alpha) <= _ENTRY_ERROR * least:
                return None
        return solutions

    def _solve(self, sources: Floats) -> Floats:
        if self._factor is not None:
            return self._factor.solve(sources.T).T
        if self._may_bound and (quick := self._by_gradients(sources)) is not None:
            return quick
        given = np.ascontiguousarray(sources.T)
        solution = np.zeros_like(given)
        # Sweeps only ever raise an entry, so they end at an exact fixed point, and a column's
        # bits do not depend on the columns beside it.
        while _sweep(self._step.indptr, self._step.indices, self._step.data, given, solution):
            pass
        return solution.T


def _norms(columns: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", columns, columns)))


class _ExactFactor:
    """``I − αS = (I − G) D (I − G)ᵀ`` in a fill-reducing order, with G ≥ 0 strictly lower."""

    def __init__(self, lu: Any) -> None:
        self._place = np.array(lu.perm_c)
        self._pivots = lu.U.diagonal()
        lower = sparse.csc_array(-sparse.tril(lu.L, k=-1, format="csc"))
        lower.eliminate_zeros()
        self._lower = (lower.indptr, lower.indices, lower.data)

    @classmethod
    def of(cls, step: Any, quick: bool) -> "_ExactFactor | None":
        from scipy.sparse.linalg import spilu, splu

        # Leaves and chains cost the ordering nothing; the other nodes can take a long time.
        crowded = quick and np.count_nonzero(np.diff(step.indptr) > 3) > _QUICK_NODES
        if crowded or step.shape[0] > MOST_FACTORED_NODES:
            return None
        system = sparse.csc_array(sparse.eye_array(step.shape[0]) - step)
        unpivoted = {
            "permc_spec": "MMD_AT_PLUS_A",
            "diag_pivot_thresh": 0,
            "options": {"SymmetricMode": True},
        }
        # An incomplete factorisation that keeps nothing is SciPy's way to the order alone.
        place = spilu(system, drop_tol=1, fill_factor=1, **unpivoted).perm_c
        products = _QUICK_PRODUCTS if quick else np.inf
        if not _fill_fits(step.indptr, step.indices, place, MOST_FACTOR_ENTRIES, products):
            return None
        return cls(splu(system, **unpivoted))

    def solve(self, columns: Floats) -> Floats:
        ordered = np.empty(columns.shape)
        ordered[self._place] = columns
        _substitute(*self._lower, self._pivots, ordered)
        return np.asarray(ordered[self._place])

    def inverse_diagonal(self) -> Floats:
        data = self._lower[2]
        n = len(self._pivots)
        entries, diagonal = np.zeros(len(data)), np.zeros(n)
        for stop in range(n, 0, -512):  # in pieces, so that Ctrl-C is heard
            _invert_columns(*self._lower, self._pivots, entries, diagonal, max(stop - 512, 0), stop)
        return np.asarray(diagonal[self._place])


@kernel
def _sum_rows(matrix: Floats, sets: Ints, kinds: Ints, sums: Floats) -> None:
    """Add four rows at a time, in strips of columns that stay in the cache from set to set."""
    n_sets, n_kinds, n = sums.shape
    members = np.empty((n_sets, n_kinds, sets.shape[1]), dtype=np.int32)
    counts = np.zeros((n_sets, n_kinds), dtype=np.int64)
    for s in range(n_sets):
        for node in sets[s]:
            members[s, kinds[node], counts[s, kinds[node]]] = node
            counts[s, kinds[node]] += 1
    width = n if n_sets < 8 else max(80_000 // n, 64)
    for start in range(0, n, width):
        strip = matrix[:, start : start + width].copy() if width < n else matrix
        total = np.empty(strip.shape[1])
        for s in range(n_sets):
            for kind in range(n_kinds):
                total[:] = 0
                rows, count = members[s, kind], counts[s, kind]
                for p in range(0, count - 3, 4):
                    a, b, c, d = rows[p], rows[p + 1], rows[p + 2], rows[p + 3]
                    for j in range(len(total)):
                        total[j] += (strip[a, j] + strip[b, j]) + (strip[c, j] + strip[d, j])
                for p in range(count - count % 4, count):
                    for j in range(len(total)):
                        total[j] += strip[rows[p], j]
                for j in range(len(total)):
                    sums[s, kind, start + j] = total[j]


@kernel
def _fill_fits(indptr: Ints, indices: Ints, place: Ints, most: int, most_products: float) -> bool:
    """Count the factor's entries along the elimination tree, and the products that it takes."""
    n = len(place)
    node_at = np.empty(n, dtype=np.int64)
    for node in range(n):
        node_at[place[node]] = node
    parent, seen, entries = np.full(n, -1), np.full(n, -1), 0
    heights, products = np.zeros(n), 0.0
    for row in range(n):
        seen[row] = row
        for p in range(indptr[node_at[row]], indptr[node_at[row] + 1]):
            column = np.int64(place[indices[p]])
            while column < row and seen[column] != row:
                if parent[column] < 0:
                    parent[column] = row
                seen[column] = row
                entries += 1
                products += 2 * heights[column] + 1
                heights[column] += 1
                column = parent[column]
        if entries > most or products > most_products:
            return False
    return True


@kernel
def _substitute(indptr: Ints, indices: Ints, data: Floats, pivots: Floats, x: Floats) -> None:
    n, width = x.shape
    held = np.empty(width)
    for j in range(n):
        total = 0.0
        for c in range(width):
            held[c] = x[j, c]
            total += held[c]
        if total > 0:
            for p in range(indptr[j], indptr[j + 1]):
                i, value = indices[p], data[p]
                for c in range(width):
                    x[i, c] += value * held[c]
    for j in range(n - 1, -1, -1):
        for c in range(width):
            held[c] = x[j, c] / pivots[j]
        for p in range(indptr[j], indptr[j + 1]):
            i, value = indices[p], data[p]
            for c in range(width):
                held[c] += value * x[i, c]
        for c in range(width):
            x[j, c] = held[c]


@kernel
def _invert_columns(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    pivots: Floats,
    entries: Floats,
    diagonal: Floats,
    start: int,
    stop: int,
) -> None:
    """Takahashi's recurrence: the inverse on the factor's own pattern, from the last column up."""
    column, found = np.zeros(len(pivots)), np.zeros(len(pivots))
    for j in range(stop - 1, start - 1, -1):
        for p in range(indptr[j], indptr[j + 1]):
            column[indices[p]] = data[p]
            found[indices[p]] = 0.0
        for p in range(indptr[j], indptr[j + 1]):
            k, value = indices[p], data[p]
            total = diagonal[k] * value
            for q in range(indptr[k], indptr[k + 1]):
                total += entries[q] * column[indices[q]]
                found[indices[q]] += entries[q] * value
            found[k] += total
        diagonal[j] = 1 / pivots[j]
        for p in range(indptr[j], indptr[j + 1]):
            entries[p] = found[indices[p]]
            diagonal[j] += data[p] * entries[p]
            column[indices[p]] = 0.0


@kernel
def _sweep(indptr: Ints, indices: Ints, data: Floats, given: Floats, x: Floats) -> bool:
    """Run Gauss-Seidel down the nodes and up again, and say whether any entry rose."""
    n, width = x.shape
    held = np.empty(width)
    rose = False
    for visit in range(2 * n):
        i = visit if visit < n else 2 * n - 1 - visit
        for c in range(width):
            held[c] = given[i, c]
        for p in range(indptr[i], indptr[i + 1]):
            j, value = indices[p], data[p]
            for c in range(width):
                held[c] += value * x[j, c]
        for c in range(width):
            rose |= held[c] > x[i, c]
            x[i, c] = held[c]
    return rose


def worst_changes(staying: Floats, moving: Floats, moving_signs: Floats) -> Floats:
    """Return the largest change of each of n means, over all values ±1 of the unknown signs.

    ``staying`` (cases × 3 × n) has the total weights of the terms that stay with sign −1, with an
    unknown sign, and with sign +1. ``moving`` (cases × 2 × n) has the weights of the old and the
    new term, and ``moving_signs`` (cases × 2) their signs, or 0. A mean of no weight is 0.
    """
    changes = np.empty((staying.shape[0], staying.shape[2]))
    _worst_changes(staying, moving, moving_signs, changes)
    return changes


@kernel
def _worst_changes(staying: Floats, moving: Floats, signs: Floats, changes: Floats) -> None:
    for e in range(changes.shape[0]):
        old_sign, new_sign = signs[e, 0], signs[e, 1]
        for r in range(changes.shape[1]):
            minus, unknown, plus = staying[e, 0, r], staying[e, 1, r], staying[e, 2, r]
            old, new, total = moving[e, 0, r], moving[e, 1, r], minus + unknown + plus
            before = total + old if total + old > 0 else 1.0
            after = total + new if total + new > 0 else 1.0
            # Weights may be subnormal, so that their reciprocals would overflow: divide instead.
            sure = (plus - minus + old * old_sign) / before - (
                plus - minus + new * new_sign
            ) / after
            changes[e, r] = (
                abs(sure)
                + abs(unknown / before - unknown / after)
                + old * (1 - abs(old_sign)) / before
                + new * (1 - abs(new_sign)) / after
            )
