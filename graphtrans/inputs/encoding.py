"""Numbers, categories and words as a matrix with a row for each node. No label plays a part."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from graphtrans.core import progress
from graphtrans.core.arrays import Floats, Ints
from graphtrans.core.errors import InputError
from graphtrans.core.feature_shape import DENSE, FeatureShape
from graphtrans.core.phrases import counted, examples
from graphtrans.inputs.cell_tables import (
    CellTable,
    parsed_numbers,
)
from graphtrans.inputs.matching import typed_alike

SCALES = ("standard", "unit", "none")
_WIDEST_DENSE_ONE_HOT = 500
_MOST_COLUMNS, _FEWEST_COLUMNS = 128, 32
_MOST_CELLS = 50_000_000
_POWER_STEPS = 7
_MOST_WORDS = 200_000
_WORD_LIKE_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class Encoded:
    """The features, and what was assumed in making them."""

    matrix: Any
    """A NumPy array, or a SciPy CSR array of words or of very many categories."""
    titles: Sequence[str] = ()
    """The word or column that each column of the matrix stands for."""
    notes: tuple[str, ...] = ()
    shape: FeatureShape = field(default_factory=FeatureShape)


def encode(
    columns: CellTable, categorical: Collection[str] = (), scale: str = "standard"
) -> Encoded:
    """Centre the columns of numbers, and give each category of the others a 0/1 column.

    ``scale="none"`` stops there. Otherwise numbers are standardised, and then ``"standard"``
    divides all rows by one factor, so that their mean squared length is 1, while ``"unit"`` gives
    each row length 1. A missing number becomes its column's mean.
    """
    import pandas

    if scale not in SCALES:
        raise InputError(f"there is no scale {scale!r}", f"Choose from {', '.join(SCALES)}.")
    numeric, coded, unique, filled, fractional = [], [], [], 0, 0
    numeric_titles, coded_titles, slips = [], list[str](), []
    for title, cells in columns.cells.items():
        declared = title in categorical or isinstance(cells, pandas.Categorical)
        values = None if declared else _numbers(columns, title)
        if values is not None:
            filled += int(np.isnan(values).sum())
            fractional += bool((values % 1 > 0).any() and np.mean(values != 0) >= DENSE)
            numeric.append(_centred(values, standardise=scale != "none"))
            numeric_titles.append(title)
            continue
        codes, categories = pandas.factorize(np.asarray(cells), sort=False, use_na_sentinel=False)
        if len(categories) == len(codes) > 10:
            unique.append(title)
        else:
            coded.append(codes + len(coded_titles))
            coded_titles += [f"{title} = {category}" for category in categories]
            slips += [(title, *pair) for pair in typed_alike(categories)][:1]
    if not numeric and not coded:
        raise columns.error("the table has no feature column", "Add numbers or categories.")

    blocks: list[Any] = [np.column_stack(numeric)] if numeric else []
    if coded:
        ones = np.column_stack(coded)
        starts = np.arange(0, ones.size + 1, len(coded))
        blocks.append(sparse.csr_array((np.ones(ones.size), ones.ravel(), starts)))
    if len(coded_titles) <= _WIDEST_DENSE_ONE_HOT:
        matrix = np.hstack([b.toarray() if sparse.issparse(b) else b for b in blocks])
    else:
        matrix = sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
    notes = [f"{counted(len(numeric), 'numeric column')} and {len(coded):,} categorical"]
    if filled:
        notes.append(f"{counted(filled, 'missing number')} replaced by the column's mean")
    if unique:
        notes.append(f"text that differs in every row is no feature: {examples(unique)}")
    notes += ["in {!r}, {!r} and {!r} are two categories".format(*slip) for slip in slips[:3]]
    with np.errstate(over="ignore"):
        squares = np.asarray((matrix**2).sum(axis=1))
    if not squares.max() < 1e300:
        raise columns.error("the numbers are too large to square", "Use the standard scale.")
    if scale != "none":
        lengths = np.sqrt(squares if scale == "unit" else np.full(len(squares), squares.mean()))
        matrix = sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix
    shape = FeatureShape(list(columns.cells), len(numeric) + len(coded), fractional)
    return Encoded(matrix, (*numeric_titles, *coded_titles), tuple(notes), shape)


def few_valued(cells: Mapping[str, Any]) -> dict[str, Ints]:
    """Return a code of one byte for each cell, of the columns with few enough values for that."""
    import pandas

    found = {}
    for title, column in cells.items():
        codes, values = pandas.factorize(np.asarray(column), use_na_sentinel=False)
        if len(values) <= 256:
            found[title] = codes.astype(np.uint8)
    return found


def _numbers(columns: CellTable, title: str) -> Floats | None:
    """Return a column's numbers, with NaN where missing; ``None`` if it holds categories."""
    values, odd = parsed_numbers(columns, title)
    if len(odd):
        _refuse_decimal_commas(columns, title, odd)
        # Many different numbers beside a few words are a measurement with a slip, not categories.
        present = values[~np.isnan(values)]
        if len(odd) > len(present) or len(np.unique(present)) <= min(10, len(present) // 2):
            return None
        cell = str(np.asarray(columns.cells[title])[odd[0]])[:60]
        raise columns.error(
            f"column {title!r} holds numbers, but also {cell!r}",
            "Correct or empty the cell, or name the column with `categorical=`.",
            int(odd[0]),
        )
    if len(infinite := np.flatnonzero(np.isinf(values))):
        cause = f"column {title!r} holds {values[infinite[0]]}"
        raise columns.error(cause, "Give a finite number, or empty the cell.", int(infinite[0]))
    return values


def _refuse_decimal_commas(columns: CellTable, title: str, rows: Ints) -> None:
    cells = np.asarray(columns.cells[title])[rows]
    if all(re.fullmatch(r"[+-]?\d+,\d+", str(cell)) for cell in cells):
        raise columns.error(
            f"column {title!r} holds numbers with a comma, such as {cells[0]!r}",
            "If that is the decimal mark, give `decimal=','`. Otherwise remove it.",
            int(rows[0]),
        )


def _centred(values: Floats, *, standardise: bool) -> Floats:
    present = values[~np.isnan(values)]
    if not len(present) or present.min() == present.max():
        return np.zeros(len(values))
    size = np.abs(present).max() if standardise else 1.0  # so that squares cannot overflow
    centred: Floats = np.nan_to_num(values / size - (present / size).mean())
    return centred / math.sqrt((centred**2).sum() / len(present)) if standardise else centred


def text_block(texts: Sequence[str], title: str) -> Encoded | None:
    """Return the texts' tf-idf rows, or ``None`` if no word occurs in two of them."""
    import pyarrow
    from pyarrow import compute
    from sklearn.feature_extraction.text import CountVectorizer

    # What stands between spaces repeats, so each such piece is cut into words only once.
    encoded = pyarrow.array((text.encode(errors="replace") for text in texts), "large_string")
    split = compute.ascii_split_whitespace(encoded)
    pieces = split.flatten().dictionary_encode()
    words = CountVectorizer(stop_words="english", dtype=np.int32)
    try:
        in_pieces = words.fit_transform(pieces.dictionary.to_pylist())
    except ValueError:
        return None
    entries = np.ones(len(pieces), np.int32), np.array(pieces.indices), np.array(split.offsets)
    counts = sparse.csr_array(entries, shape=(len(texts), in_pieces.shape[0])) @ in_pieces
    kept = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    if not len(kept):
        return None
    kept = np.sort(kept[np.argsort(-counts.sum(axis=0)[kept], kind="stable")[:_MOST_WORDS]])
    titles = [f"the word {word!r} in {title}" for word in words.get_feature_names_out()[kept]]
    return Encoded(_tf_idf(sparse.csr_array(counts[:, kept], dtype=np.float64)), titles)


def numeric_block(matrix: Any, titles: Sequence[str] = ()) -> tuple[Encoded, str]:
    """Scale finite numbers so that rows have a length of about 1, and say how.

    Without ``titles``, columns are known by their numbers, from 0.
    """

    def named(columns: Any) -> list[str]:
        return [titles[column] if titles else f"column {column}" for column in columns]

    if not sparse.issparse(matrix) and not _mostly_zero(matrix):
        matrix = matrix / np.maximum(np.abs(matrix).max(axis=0), 1e-300)  # squares cannot overflow
        spread = matrix.std(axis=0)
        varies = spread > 1e-12
        matrix = (matrix - matrix.mean(axis=0)) / np.where(varies, spread, np.inf)
        return Encoded(
            matrix / np.sqrt(varies.sum() or 1), named(range(len(varies)))
        ), "standardised"
    rows, used = _without_empty_columns(sparse.csr_array(matrix, dtype=np.float64))
    if rows.shape[1] < _WORD_LIKE_COLUMNS:
        return numeric_block(
            rows.toarray() if rows.nnz else np.zeros((rows.shape[0], 1)), named(used)
        )
    if rows.data.min() > 0 and (rows.data == rows.data.round()).all():
        return Encoded(_tf_idf(rows), named(used)), "taken as counts, by tf-idf"
    return Encoded(
        _unit_rows(rows / np.abs(rows.data).max()), named(used)
    ), "rows scaled to length 1"


def reduced(blocks: Sequence[Any]) -> tuple[Any, Any, Any]:
    """Join blocks of columns, and keep the leading singular directions if they are many.

    Smoothing fills a sparse matrix in, so this is what keeps memory linear in the nodes.
    Returns the ``matrix``, ``full`` and ``directions`` of `NodeFeatures`.
    """
    if any(map(sparse.issparse, blocks)):
        matrix = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    else:
        matrix = np.hstack(blocks)
    matrix = matrix.astype(np.float32)
    kept = int(np.clip(_MOST_CELLS // matrix.shape[0], _FEWEST_COLUMNS, _MOST_COLUMNS))
    if matrix.shape[1] <= kept:
        return matrix.toarray() if sparse.issparse(matrix) else matrix, None, None
    from graphtrans_solvers import leading_directions, times

    with progress.task("Reducing the features", _POWER_STEPS) as advance:
        directions = leading_directions(matrix, kept, _POWER_STEPS, advance)
    return times(matrix, directions.T), matrix, directions


def _mostly_zero(matrix: Any) -> bool:
    return bool(matrix.shape[1] >= _WORD_LIKE_COLUMNS and np.mean(matrix != 0) < 0.25)


def _without_empty_columns(rows: Any) -> tuple[Any, Any]:
    rows = rows.copy()
    rows.sum_duplicates()
    rows.eliminate_zeros()
    used, columns = np.unique(rows.indices, return_inverse=True)
    shape = rows.shape[0], len(used)
    return sparse.csr_array((rows.data, columns, rows.indptr), shape=shape), used


def _tf_idf(counts: Any) -> Any:
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + documents))
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    return _unit_rows(counts)


def _unit_rows(rows: Any) -> Any:
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows
