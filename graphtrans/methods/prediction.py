"""From scores to one class for every node, also where the scores say nothing."""

from dataclasses import dataclass, replace

import numpy as np

from graphtrans.core.arrays import Bools, Floats, Ints
from graphtrans.core.errors import InputError
from graphtrans.core.graph import Graph
from graphtrans.core.labels import Labels
from graphtrans.methods.base import Fitted, Method, Scores
from graphtrans_solvers import extend_outward

# Scores this close are a tie: the gap is the solver's rounding, which follows the order of nodes.
_TIE = 1e-5
# A guess trusts the overall class shares as much as this many labels in small components.
_PRIOR_LABELS = 5
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Prediction:
    """A class for every node. Columns and codes refer to the classes of the labels given."""

    codes: Ints
    """Labelled nodes keep their label."""
    scores: Floats
    shares: Floats
    """Scores on a common scale: each row is non-negative and sums to 1. Not probabilities."""
    guessed: Bools
    """No path leads from these nodes to a label, and the method had nothing else to go on."""
    fitted: Fitted | None = None


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Split a matrix into runs of rows whose temporary copies are small. There is one at least."""
    step = max(1, _BLOCK_CELLS // max(columns, 1))
    return [slice(first, first + step) for first in range(0, max(rows, 1), step)]


def predict(method: Method, graph: Graph, labels: Labels) -> Prediction:
    """Label every node. The method is not told of classes that have no label."""
    return decide(graph, labels, method.score(graph, labels.without_empty_classes()))


def decide(graph: Graph, labels: Labels, scores: Scores) -> Prediction:
    """Turn ``scores``, with a column for each class that has a label, into a prediction."""
    present, n_classes = np.flatnonzero(labels.counts), len(labels.classes)
    if scores.decided_by is not None:
        reported = _widen(scores.values, present, n_classes)
        return replace(decide(graph, labels, scores.decided_by), scores=reported)
    codes, shares, guessed = _decide(graph, labels, _checked(graph, labels, scores), False)
    shares = _widen(shares, present, n_classes)
    values = _widen(scores.values, present, n_classes)
    return Prediction(codes, values, shares, guessed, scores.fitted)


def decide_codes(graph: Graph, labels: Labels, scores: Scores, overwrite: bool = False) -> Ints:
    """Return the codes of `decide` in less memory, and in none if it may ``overwrite`` scores."""
    scores = _checked(graph, labels, scores.decided_by or scores)
    if (codes := decide_rows(graph, labels, scores, np.arange(graph.n_nodes))) is None:
        return _decide(graph, labels, scores, overwrite)[0]
    codes[labels.nodes] = labels.codes
    return codes


def _checked(graph: Graph, labels: Labels, scores: Scores) -> Scores:
    if scores.values.shape != (graph.n_nodes, classes := np.count_nonzero(labels.counts)):
        raise InputError(
            f"the method's scores have shape {scores.values.shape}",
            f"Return {graph.n_nodes} rows, and a column for each of the {classes} classes.",
        )
    if not np.isfinite(scores.values).all():
        raise InputError("the method's scores hold NaN or infinity", "Return finite numbers.")
    return scores


def _decide(
    graph: Graph, labels: Labels, scores: Scores, overwrite: bool
) -> tuple[Ints, Floats, Bools]:
    compact, present = labels.without_empty_classes(), np.flatnonzero(labels.counts)
    codes = _pick(scores.values, compact, scores.class_weights)
    shares = _shares(scores.values, overwrite)
    cut_off = ~_reachable(graph, labels)
    guessed = cut_off & np.logical_not(scores.beyond_graph)
    if scores.resolved is not None and not scores.resolved.all():
        settled = scores.resolved.copy()
        faint_labels = compact.where(~settled[compact.nodes])
        shares[faint_labels.nodes] = 0
        shares[faint_labels.nodes, faint_labels.codes] = 1
        settled[faint_labels.nodes] = True
        lost = cut_off & ~settled
        guessed |= lost
        shares[lost] = _guess(graph, compact)
        if not (settled | lost).all():
            extend_outward(graph.adjacency, shares, settled | lost)
        for rows in row_blocks(*shares.shape):
            codes[rows][~settled[rows]] = _pick(shares[rows][~settled[rows]], compact)
    codes = present[codes]
    codes[labels.nodes] = labels.codes
    return codes, shares, guessed


def decide_rows(graph: Graph, labels: Labels, scores: Scores, nodes: Ints) -> Ints | None:
    """Like `decide`, for the rows of unlabelled nodes; ``None`` if their neighbours must decide."""
    compact = labels.without_empty_classes()
    unresolved = nodes[:0] if scores.resolved is None else np.flatnonzero(~scores.resolved)
    if len(unresolved) and _reachable(graph, labels)[nodes[unresolved]].any():
        return None
    codes = _pick(scores.values, compact, scores.class_weights)
    if len(unresolved):
        codes[unresolved] = _pick(_guess(graph, compact)[None], compact)[0]
    return np.flatnonzero(labels.counts)[codes]


def _pick(values: Floats, labels: Labels, class_weights: Floats | None = None) -> Ints:
    order, codes = labels.preference(), np.empty(len(values), dtype=np.intp)
    for rows in row_blocks(*values.shape):
        columns = values[rows].T[order]
        if class_weights is not None:
            columns = columns * class_weights[order, None]
        best = columns.max(axis=0)
        codes[rows] = order[(columns >= best - _TIE * np.abs(best)).argmax(axis=0)]
    return codes


def _shares(values: Floats, overwrite: bool = False) -> Floats:
    # Signed scores have no natural zero, so they are lifted by their typical size.
    lift = np.abs(values).mean() if values.min() < -1e-3 * values.max() else 0.0
    shares = np.add(values, lift, out=values if overwrite else None, dtype=np.float64, order="C")
    np.maximum(shares, 1e-300, out=shares)
    shares /= (shares @ np.ones(shares.shape[1]))[:, None]
    return np.asarray(shares)


def _reachable(graph: Graph, labels: Labels) -> Bools:
    has_label = np.zeros(graph.n_nodes, dtype=bool)
    has_label[graph.components[labels.nodes]] = True
    return has_label[graph.components]


def _guess(graph: Graph, labels: Labels) -> Floats:
    """Class shares for a component without a label: mostly those of other small components."""
    small = labels.where(~graph.in_largest_component[labels.nodes])
    evidence = small.counts + _PRIOR_LABELS * labels.counts / len(labels)
    return np.asarray(evidence / evidence.sum())


def _widen(columns: Floats, present: Ints, n_classes: int) -> Floats:
    if len(present) == n_classes:
        return columns
    widened = np.zeros((len(columns), n_classes))
    widened[:, present] = columns
    return widened
