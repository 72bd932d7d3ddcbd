"""The product of a sparse matrix with many columns, and the singular vectors that it finds."""

import numpy as np
import pytest
from scipy import sparse

from graphtrans_solvers import leading_directions, times


def words(rows, columns, density):
    matrix = sparse.random(rows, columns, density, "csr", np.float32, np.random.default_rng(0))
    return sparse.csr_array(matrix)


@pytest.mark.parametrize("width", [16, 45, 138])
def test_a_product_is_that_of_the_dense_matrix_on_any_number_of_threads(width, monkeypatch):
    # Rows of every length from 0 up, and a last chunk that is not full.
    matrix = sparse.csr_array(sparse.tril(words(1100, 700, 0.3), k=-3))
    block = np.random.default_rng(1).standard_normal((width, 700), dtype=np.float32).T
    found = []
    for threads in "13":
        monkeypatch.setenv("GRAPHTRANS_THREADS", threads)
        found.append(times(matrix, block))
    assert np.array_equal(*found)
    assert np.allclose(found[0], matrix.toarray().astype(float) @ block, atol=1e-4)
    with pytest.raises(ValueError, match="mismatch"):
        times(matrix, block[1:])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_directions_are_those_of_the_exact_decomposition_however_steeply_they_fall(form):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(size, 60)))[0] for size in (300, 80))
    matrix = (left * 0.7 ** np.arange(60) @ right.T).astype(np.float32)
    found = leading_directions(form(matrix), 20, 7)
    assert np.allclose(np.abs(found @ right[:, :20]), np.eye(20), atol=1e-2)
    assert np.allclose(leading_directions(form(matrix[::-1]), 20, 7), found, atol=1e-2)


@pytest.mark.parametrize("rank", [0, 1, 3])
def test_directions_past_the_rank_are_zero(rank):
    matrix = np.zeros((50, 40), dtype=np.float32)
    matrix[:, :rank] = np.random.default_rng(0).normal(size=(50, rank))
    found = leading_directions(sparse.csr_array(matrix), 10, 7)
    assert np.allclose(np.linalg.norm(found, axis=1), np.arange(10) < rank, atol=1e-5)
    assert np.allclose(matrix @ found.T @ found, matrix, atol=1e-4)
