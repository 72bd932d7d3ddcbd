"""Ridge regressions, trees, and the weighing of their outputs. Arrays only.

Each also predicts every training row without that row's own target.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graphtrans.core import progress
from graphtrans.core.arrays import Floats, Ints

# In units of a row's mean squared length.
_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_MOST_STEPS, _RESIDUAL = 30, 1e-2
_DENSE_FROM = 0.05
_TREES = 100
_FEWEST_TRIED = 10  # columns at each split, or a narrow table would be split mostly at random
_MOST_ROWS = 20_000
# Leaves grow once rows times classes pass this, since every split stores a number for each class.
_MOST_CELLS = 100_000
_REGRESSED_CELLS = 20_000
# The prior, in units of log-likelihood: the first model's weight is near 1.5, every other model
# pays to come in, and a class needs much evidence for a bias of its own.
_FIRST_WEIGHT, _FIRMNESS, _ENTRY_PRICE, _BIAS_FIRMNESS = 1.5, 2.0, 4.0, 20.0
_LEAST_LEAD, _LEAST_LEAD_OF_BIASES = 1.0, 2.0  # standard errors
# With more labels than this, a dozen weights cannot overfit enough to be worth refitting.
_CROSSED_UP_TO = 2_000
_NEWTON_STEPS, _SMALL_GAIN = 50, 1e-3  # the gain is in units of log-likelihood


@dataclass(frozen=True, eq=False)
class Ridge:
    """A fit that predicts ``rows @ slopes + intercept``."""

    slopes: Floats
    intercept: Floats
    penalty: float
    blind: Floats
    """Each training row's prediction by the fit on the other folds."""


def fit_ridge(rows: Any, targets: Floats, fold: Ints) -> Ridge:
    """Regress ``targets`` on dense ``rows``, with the penalty of least leave-one-out error.

    One eigendecomposition serves every penalty. ``blind`` leaves out folds, not single rows: among
    equal rows, leave-one-out predictions differ only by the row's own target, and so betray it.
    """
    size, centre, base = len(rows), rows.mean(axis=0, dtype=np.float64), targets.mean(axis=0)
    rows = rows - centre.astype(rows.dtype)
    values, axes = _principal_axes(rows)
    turned, wanted = rows @ axes.astype(rows.dtype), (targets - base).astype(rows.dtype)
    moments, squares = (turned.T @ wanted).astype(np.float64), turned**2

    def left_out_error(penalty: float) -> float:
        shrunk = (1 / (values + penalty)).astype(rows.dtype)
        residual = wanted - turned @ (moments.astype(rows.dtype) * shrunk[:, None])
        freedom = np.maximum(1 - squares @ shrunk - 1 / size, 1e-6)
        return float(np.sum((residual / freedom[:, None]) ** 2, dtype=np.float64))

    unit = float(values.sum()) / size or 1.0
    penalty = min((unit * factor for factor in _PENALTIES), key=left_out_error)
    blind = np.full(targets.shape, 1 / targets.shape[1])
    for out in (fold == number for number in np.unique(fold)):
        if kept := size - int(out.sum()):
            # The sums over the other folds are those over all rows, which are 0, less this one's.
            left, their = turned[out].astype(np.float64), wanted[out].astype(np.float64)
            shift, lift = -left.sum(axis=0) / kept, -their.sum(axis=0) / kept
            gram = np.diag(values + penalty) - left.T @ left - kept * np.outer(shift, shift)
            slopes = np.linalg.solve(gram, moments - left.T @ their - kept * np.outer(shift, lift))
            blind[out] = (left - shift) @ slopes + lift + base
    slopes = axes @ (moments / (values + penalty)[:, None])
    return Ridge(slopes, base - centre @ slopes, penalty, blind)


def fit_wide(rows: Any, targets: Floats, used: Any, penalty: float) -> tuple[Floats, Floats]:
    """Regress ``targets`` on ``rows`` of any width, once for each column of the mask ``used``.

    Returns slopes (columns × fits × targets) and intercepts (fits × targets). All fits share the
    products of a few conjugate-gradient steps, so the cost is linear in the nonzeros.
    """
    if sparse.issparse(rows) and rows.nnz > _DENSE_FROM * rows.shape[0] * rows.shape[1]:
        rows = rows.toarray()
    shape = used.shape[1], targets.shape[1]
    mask = np.repeat(used, shape[1], axis=1).astype(np.float32)
    share = mask / np.maximum(mask.sum(axis=0), 1)
    wanted = np.tile(targets.astype(np.float32), shape[0])

    def gradient(values: Any) -> Any:
        return rows.T @ ((values - _dots(values, share)) * mask)

    residual = gradient(wanted)
    slopes, direction = np.zeros_like(residual), residual.copy()
    size = _dots(residual, residual)
    enough = _RESIDUAL**2 * size
    for _ in range(_MOST_STEPS):
        if not (active := size > enough).any():
            break
        bent = gradient(rows @ direction) + np.float32(penalty) * direction
        step = active * size / np.maximum(_dots(direction, bent), 1e-30)
        slopes += step * direction
        residual -= step * bent
        size, before = _dots(residual, residual), size
        direction = residual + size / np.maximum(before, 1e-30) * direction
    return slopes.reshape(-1, *shape), _dots(wanted - rows @ slopes, share).reshape(shape)


def row_weights(rows: Any, penalty: float, point: Floats) -> Floats:
    """Return h such that a ridge fit on ``rows`` has ``point @ slopes = h @ targets``."""
    from scipy.sparse.linalg import LinearOperator, cg

    def centred(slopes: Floats) -> Floats:
        values = rows @ slopes
        return np.asarray(values - values.mean())

    gram = LinearOperator(
        (len(point),) * 2, lambda v: rows.T @ centred(v) + penalty * v, dtype=float
    )
    return centred(cg(gram, point, rtol=1e-7, maxiter=1000)[0])


def _principal_axes(rows: Any) -> tuple[Floats, Floats]:
    """The eigenvalues of ``rows.T @ rows`` that are not 0, and their vectors."""
    few_rows = rows.shape[0] < rows.shape[1]
    gram = rows @ rows.T if few_rows else rows.T @ rows
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    kept = values > 1e-6 * values[-1] + 1e-12
    values, vectors = values[kept], vectors[:, kept]
    return values, rows.T @ vectors / np.sqrt(values) if few_rows else vectors


def _dots(left: Any, right: Any) -> Any:
    return np.einsum("ij,ij->j", left, right)


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees of scikit-learn, grown one by one so that the work shows progress and can be stopped.

    References
    ----------
    Geurts, Ernst and Wehenkel (2006), "Extremely randomized trees".
    """

    trees: tuple[Any, ...]

    @classmethod
    def grow(cls, rows: Any, known: Ints, codes: Ints) -> tuple["Forest", Floats]:
        """Learn ``codes`` at the ``known`` rows, and return the class shares of all rows too."""
        from sklearn import config_context
        from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

        rows = np.ascontiguousarray(rows, dtype=np.float32)
        size, n_classes, training = len(known), int(codes.max()) + 1, rows[known]
        drawn, columns = min(size, _MOST_ROWS), np.asfortranarray(training)
        tree_of: Any = {
            "min_samples_leaf": max(2, drawn * n_classes // _MOST_CELLS),
            "max_features": min(max(math.isqrt(rows.shape[1]), _FEWEST_TRIED), rows.shape[1]),
        }
        # A regression on the classes' indicators makes the same splits as Gini's rule, and
        # scikit-learn checks it much sooner. But each of its splits takes longer with more classes.
        kind: Any = ExtraTreeClassifier
        targets: Any = codes
        if drawn * n_classes <= _REGRESSED_CELLS:
            kind, targets = ExtraTreeRegressor, np.eye(n_classes)[codes]
        total, blind = np.zeros((len(rows), n_classes)), np.zeros((size, n_classes))
        rng, trees = np.random.default_rng(0), []
        with (
            progress.task("Growing trees", _TREES) as advance,
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            state = np.random.RandomState(0)
            for _ in range(_TREES):
                bag = np.bincount(rng.integers(size, size=drawn), minlength=size).astype(np.float64)
                grower = kind(random_state=state, **tree_of)
                trees.append(tree := grower.fit(columns, targets, bag, check_input=False).tree_)
                votes = _shares(tree).take(tree.apply(rows), axis=0)
                total += votes
                blind += votes[known] * (bag == 0)[:, None]
                advance(1)
        total[known] = blind + 1e-9  # a single label is in every bag
        return cls(tuple(trees)), total / total.sum(axis=1, keepdims=True)

    def importances(self) -> Floats:
        """Return each column's share of the impurity that the splits remove."""
        removed = sum(tree.compute_feature_importances(normalize=False) for tree in self.trees)
        return np.asarray(removed / (np.sum(removed) or 1.0))

    def credits(self, row: Floats) -> Floats:
        """Return columns × classes: how the splits on each column move the shares of this row."""
        point = np.ascontiguousarray(row[None], dtype=np.float32)
        moved = np.zeros((len(row), _shares(self.trees[0]).shape[1]))
        for tree in self.trees:
            path = tree.decision_path(point).indices
            np.add.at(moved, tree.feature[path[:-1]], np.diff(_shares(tree)[path], axis=0))
        return moved / len(self.trees)


def _shares(tree: Any) -> Any:
    """The classes' shares at each split and leaf."""
    return tree.value.reshape(tree.node_count, -1)


@dataclass(frozen=True, eq=False)
class Weighing:
    """Log-odds are ``Σ weights[model] * terms[model] + biases``."""

    weights: Floats
    biases: Floats
    blind: Floats
    """For each label, the log-probabilities under weights that were fitted without its fold."""

    def leads(self, other: "Weighing", codes: Ints, needed: float) -> bool:
        """Tell whether it predicts the labels better than another, by so many standard errors."""
        gains = (self.blind - other.blind)[np.arange(len(codes)), codes]
        return bool(gains.sum() > needed * gains.std() * math.sqrt(len(gains)))


def weigh(terms: Floats, codes: Ints, fold: Ints) -> Weighing:
    """Weigh ``terms``, of models × labels × classes and of unit variance, by likelihood.

    Weights are not negative, and the classes share them. The first model stands alone, with no
    biases, unless the others and the biases clearly help to predict the labels.
    """
    alone = _crossed(terms[:1], codes, fold, np.zeros((0, terms.shape[2])))
    mixed = mix(terms, codes, fold)
    if mixed.leads(alone, codes, _LEAST_LEAD if len(terms) > 1 else _LEAST_LEAD_OF_BIASES):
        return mixed
    return Weighing(np.pad(alone.weights, (0, len(terms) - 1)), alone.biases, alone.blind)


def mix(terms: Floats, codes: Ints, fold: Ints) -> Weighing:
    """Like `weigh`, but the other models and the biases need no clear lead to take part."""
    # One bias follows the sizes of the classes, so that a rare class need not earn its own.
    sizes = np.log(np.bincount(codes, minlength=terms.shape[2]) + 1.0)
    return _crossed(terms, codes, fold, np.vstack([sizes - sizes.mean(), np.eye(len(sizes))]))


def _crossed(terms: Floats, codes: Ints, fold: Ints, shapes: Floats) -> Weighing:
    """Fit the weights, and biases that are a sum of multiples of the rows of ``shapes``."""
    models = len(terms)
    found = _fit(terms, codes, shapes, None)
    blind = _log_probabilities(found, terms, shapes)
    if len(codes) <= _CROSSED_UP_TO:
        for out in (fold % 5 == number for number in np.unique(fold % 5)):
            others = _fit(terms[:, ~out], codes[~out], shapes, found)
            blind[out] = _log_probabilities(others, terms[:, out], shapes)
    return Weighing(found[:models], found[models:] @ shapes, blind)


def _log_probabilities(found: Floats, terms: Floats, shapes: Floats) -> Floats:
    logits = (found[: len(terms)] @ terms.reshape(len(terms), -1)).reshape(terms.shape[1:])
    logits += found[len(terms) :] @ shapes
    logits -= np.asfortranarray(logits).max(axis=1, keepdims=True)
    return np.asarray(logits - np.log(np.exp(logits) @ np.ones(terms.shape[2]))[:, None])


def _fit(terms: Floats, codes: Ints, shapes: Floats, start: Floats | None) -> Floats:
    """Minimise the penalised log loss by Newton's method, with no weight below 0."""
    terms, rows, models = np.ascontiguousarray(terms), np.arange(len(codes)), len(terms)
    place = np.arange(models + len(shapes))
    firmness = np.where(place <= models, _FIRMNESS, _BIAS_FIRMNESS)
    price = _ENTRY_PRICE * ((place > 0) & (place < models))
    prior, floor = _FIRST_WEIGHT * (place == 0), np.where(place < models, 0, -np.inf)
    counts = np.bincount(codes, minlength=terms.shape[2])
    observed = np.concatenate([terms[:, rows, codes].sum(axis=1), shapes @ counts])

    def loss(found: Floats) -> tuple[float, Floats]:
        logs = _log_probabilities(found, terms, shapes)
        penalty = firmness @ (found - prior) ** 2 / 2 + price @ found
        return float(penalty - logs[rows, codes].sum()), logs

    found = prior if start is None else start
    value, logs = loss(found)
    for _ in range(_NEWTON_STEPS):
        expected, curvature = _moments(np.exp(logs), terms, shapes)
        slope = expected - observed + firmness * (found - prior) + price
        step = _bounded_step(curvature + np.diag(firmness), slope, floor - found)
        if -slope @ step < _SMALL_GAIN:
            return np.asarray(np.maximum(found + step, floor))
        while (tried := loss(found + step))[0] > value + slope @ step / 10 + _SMALL_GAIN / 10:
            step /= 2
        found, (value, logs) = np.maximum(found + step, floor), tried
    return found


def _moments(chances: Floats, terms: Floats, shapes: Floats) -> tuple[Floats, Floats]:
    """Sum, over the labels, the mean and covariance of what the weights and biases multiply."""
    weighted, sizes = terms * chances, np.ones(len(chances)) @ chances
    means = np.vstack([weighted @ np.ones(terms.shape[2]), shapes @ chances.T])
    own = weighted.reshape(len(terms), -1) @ terms.reshape(len(terms), -1).T
    across = (np.ones(len(chances)) @ weighted) @ shapes.T
    products = np.vstack(
        [np.hstack([own, across]), np.hstack([across.T, shapes * sizes @ shapes.T])]
    )
    return means.sum(axis=1), products - means @ means.T


def _bounded_step(curvature: Floats, slope: Floats, least: Floats) -> Floats:
    """Minimise a quadratic over the steps of at least ``least``, by the method of active sets."""
    step, held = np.zeros(len(slope)), least == 0
    for _ in range(4 * len(slope)):
        free, move = ~held, np.zeros(len(slope))
        move[free] = -np.linalg.solve(curvature[free][:, free], (slope + curvature @ step)[free])
        room = np.divide(least - step, move, out=np.full(len(slope), np.inf), where=move < 0)
        step += min(room.min(), 1) * move
        if room.min() < 1:
            held[room.argmin()] = True
        elif (push := held * (slope + curvature @ step)).min() < -1e-9:
            held[push.argmin()] = False
        else:
            break
    return np.asarray(np.where(held, least, step))
