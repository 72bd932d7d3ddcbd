"""Products of a sparse matrix with many float32 columns, and the leading directions that they find.

SciPy's product adds one entry at a time, with the narrowest vector instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from graphtrans_solvers.compiling import kernel
from graphtrans_solvers.simd import at, put
from graphtrans_solvers.threads import finish, share, take, thread_count

_CHUNK_ROWS = 256
_THREAD_WORK = 5_000_000
# With fewer columns, or less work, the kernel saves less than it costs to load.
_FEWEST_COLUMNS, _LEAST_WORK = 16, 1_000_000
_SPARE_DIRECTIONS = 10


def times(matrix: Any, block: NDArray[Any]) -> Any:
    """Return ``matrix @ block``, sooner if they are a CSR matrix and many columns, in float32."""
    suits = sparse.issparse(matrix) and matrix.format == "csr" and block.ndim == 2
    if not suits or not matrix.dtype == block.dtype == np.float32 or len(block) != matrix.shape[1]:
        return matrix @ block
    if block.shape[1] < _FEWEST_COLUMNS or (work := matrix.nnz * block.shape[1]) < _LEAST_WORK:
        return matrix @ block
    entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    result = np.zeros((matrix.shape[0], block.shape[1]), dtype=np.float32)
    threads = min(thread_count(), work // _THREAD_WORK + 1)
    share(threads, _multiply, *entries, *map(np.ascontiguousarray, (matrix.data, block)), result)
    return result


@kernel
def _multiply(counters: Any, starts: Any, indices: Any, data: Any, block: Any, result: Any) -> None:
    rows, width = result.shape
    while True:
        chunk = take(counters, (rows - 1) // _CHUNK_ROWS + 1, 1)
        if chunk < 0:
            return
        for row in range(chunk * _CHUNK_ROWS, min((chunk + 1) * _CHUNK_ROWS, rows)):
            place, entry, end = row * width, starts[row], starts[row + 1]
            while entry + 4 <= end:
                a, b, c, d = data[entry], data[entry + 1], data[entry + 2], data[entry + 3]
                p, q = indices[entry] * width, indices[entry + 1] * width
                r, s = indices[entry + 2] * width, indices[entry + 3] * width
                for j in range(width):
                    first = a * at(block, p + j) + b * at(block, q + j)
                    second = c * at(block, r + j) + d * at(block, s + j)
                    put(result, place + j, at(result, place + j) + (first + second))
                entry += 4
            for last in range(entry, end):
                a, p = data[last], indices[last] * width
                for j in range(width):
                    put(result, place + j, at(result, place + j) + a * at(block, p + j))
        finish(counters)


def orthonormal(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return an orthonormal basis of the columns' span, less what is only rounding."""
    values, axes = linalg.eigh(_gram(columns))
    kept = values > 1e-10 * values[-1]
    return np.asarray(columns @ (axes[:, kept] / np.sqrt(values[kept])).astype(np.float32))


def leading_directions(
    matrix: Any, count: int, steps: int, advance: Callable[[float], None] = lambda steps: None
) -> NDArray[np.float32]:
    """Approximate the leading right singular vectors of a float32 matrix, as rows.

    The random start does not depend on the order of the matrix's rows. Past its rank they are 0.

    References
    ----------
    Halko, Martinsson and Tropp (2011), "Finding structure with randomness", for subspace iteration.
    """
    turned = sparse.csr_array(matrix.T) if sparse.issparse(matrix) else matrix.T
    shape = matrix.shape[1], min(count + _SPARE_DIRECTIONS, matrix.shape[1])
    basis = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    directions = np.zeros((count, len(basis)), dtype=np.float32)
    if not abs(matrix).max():
        return directions
    for _ in range(steps):
        basis = orthonormal(times(turned, orthonormal(times(matrix, basis))))
        advance(1)
    axes = linalg.eigh(_gram(times(matrix, basis)))[1][:, : -count - 1 : -1]
    directions[: axes.shape[1]] = axes.T.astype(np.float32) @ basis.T
    largest = directions[np.arange(count), np.abs(directions).argmax(axis=1)]
    return np.asarray(directions * np.sign(largest)[:, None])


def _gram(columns: NDArray[np.float32]) -> Any:
    """In float64, without a whole copy in that precision."""
    parts = (part.astype(np.float64) for part in np.array_split(columns, 16))
    return sum(part.T @ part for part in parts)
