"""How labels are spent on a certificate: not at all, by holding some out, or by betting."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from graphtrans.bounds.certificate import Certificate
from graphtrans.bounds.label_set import (
    UNKNOWN,
    Bet,
    LabelSet,
    averaged_max_errors,
    betting_rate,
    stays_in_pool,
)
from graphtrans.bounds.sampling import Sample
from graphtrans.core.arrays import Bools, Ints
from graphtrans.core.errors import InputError
from graphtrans.core.graph import Graph
from graphtrans.core.labels import Labels
from graphtrans.methods.auto import settle
from graphtrans.methods.base import Method
from graphtrans.methods.folds import (
    Batches,
    FoldedMethod,
    Folds,
    is_large,
    plain_folds,
    reveal_order,
)
from graphtrans.methods.learned import Learned
from graphtrans.methods.validation import Validation, cross_validate

DEFAULT_HOLD_OUT = 1 / 3
_OTHER_FOLDS = 3
# The learned stack is too costly to refit within a run. Its first model is refitted up to this
# many labels; beyond, a run is a small part of them, and refitting gains little.
_REFITTED_UP_TO = 1_000
EMPTY_SET = (
    "No certificate: no labelling of the other nodes fits the labels, which is evidence that the "
    "labelled nodes were not drawn uniformly."
)


@dataclass(frozen=True, eq=False)
class CertificatePlan:
    """Which labels train, and how the others certify. It is made without looking at any class."""

    graph: Graph
    labels: Labels
    sample: Sample
    seed: int
    held: Bools
    """The labels that nothing may train on."""
    betting: "Betting | None"

    @classmethod
    def arrange(
        cls, graph: Graph, labels: Labels, sample: Sample, seed: int, hold_out: float | None = None
    ) -> "CertificatePlan":
        """Bet on the labels, or hold a share of them out; 1 holds out all that may certify."""
        held, betting = np.zeros(len(labels), dtype=bool), None
        if sample.refusal:
            pass
        elif hold_out is None:
            betting = Betting.arrange(graph, labels, sample, seed)
        elif hold_out == 1:
            held = sample.counted
        else:
            held = held_out_labels(graph, labels, sample, hold_out, seed)
        return cls(graph, labels, sample, seed, held, betting)

    @cached_property
    def folds(self) -> Folds:
        """The labels that train, dealt into folds."""
        if self.betting:
            return self.betting.folds
        return plain_folds(self.graph, self.labels.where(~self.held), self.seed)

    def validate(self, method: Method) -> Validation:
        """Estimate the error of a method that is fitted to the labels that train."""
        runs = [self.betting.batches_of(run) for run in self.betting.runs] if self.betting else []
        return cross_validate(self.folds, method, self.sample.counted[~self.held], self.seed, runs)

    def certify(
        self, bettor: Method, codes: Ints, confidence: float
    ) -> tuple[Certificate | None, list[str]]:
        """Certify a labelling that never saw the held labels; also return any warnings."""
        if self.betting:
            certificate = self.betting.certify(bettor, codes, confidence)
            return certificate, [] if certificate else [EMPTY_SET]
        if self.held.any():
            return self.sample.hold_out(codes, self.labels.where(self.held), confidence), []
        return None, []


def require_two_classes(labels: Labels) -> None:
    """Refuse labels that leave nothing to decide."""
    if len(labels.classes) < 2:
        found = f"only one class, {labels.classes[0]!r}" if len(labels) else "no class at all"
        raise InputError(
            f"the labels hold {found}",
            "Label nodes of at least two classes; to work from positives alone, use `gt.rank()`.",
        )


def held_out_labels(graph: Graph, labels: Labels, drawn: Sample, share: float, seed: int) -> Bools:
    """Mark a uniform ``share`` of the labels that may certify, leaving at least one to train."""
    order = reveal_order(graph, labels, drawn.counted, seed, drawn.salt)
    count = min(max(round(share * len(order)), 1), len(labels) - 1)
    held = np.zeros(len(labels), dtype=bool)
    held[order[-count:]] = True
    return held


@dataclass(frozen=True, eq=False)
class Betting:
    """The labels in random order, and a few disjoint runs of them to bet on.

    Each run is played as if it came last: all other labels are known first, and then each of its
    blocks is bet on by a labelling made from what came before.
    """

    folds: Folds
    sample: Sample
    runs: tuple[Ints, ...]
    """Positions in the labels, in the order of the draws."""
    _bettors: dict[tuple[int, Batches], tuple[Method, Method]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def arrange(cls, graph: Graph, labels: Labels, sample: Sample, seed: int) -> "Betting":
        """Arrange the labels by their nodes' names and the seed, never by their classes."""
        order = reveal_order(graph, labels, sample.counted, seed, sample.salt)
        most_runs, n_blocks = (1, 1) if is_large(graph) else (3, 3)
        # Labels that are bet on are missing from the bets' labellings, which costs in proportion;
        # the sampling slack falls with the root of their number. This length balances the two.
        length = math.ceil(min(3 * len(labels) ** (2 / 3), len(labels) / 3))
        n_runs = min(most_runs, max(round(len(order) / length), 1))
        runs = np.array_split(order[: n_runs * length], n_runs)
        rest = [reveal_order(graph, labels, ~sample.counted, seed), order[n_runs * length :]]
        batch = np.empty(len(labels), dtype=np.int64)
        batch[np.concatenate(rest)] = np.arange(sum(map(len, rest))) % _OTHER_FOLDS
        for i, run in enumerate(runs):
            batch[run] = _OTHER_FOLDS + i * n_blocks + np.arange(len(run)) * n_blocks // len(run)
        return cls(Folds(graph, labels, batch), sample, tuple(runs))

    def bettor(self, method: Method, run: Ints) -> Method:
        """Return the method that bets on a run; ``auto`` chooses it without that run's labels."""
        outside = self._outside(run)
        if (key := (id(method), outside)) not in self._bettors:
            self._bettors[key] = method, settle(method, self.folds, outside)
        return self._bettors[key][1]

    def favourite(self, method: Method) -> Method:
        """Return the method that bets on the most runs."""
        bettors = [self.bettor(method, run) for run in self.runs]
        return max(bettors, key=bettors.count)

    def bets(self, method: Method, run: Ints, delta: float) -> list[Bet]:
        """Place the bets on a run. Each sees no label of its own block, or of a later one."""
        folds, bettor, seen = self.folds, self.bettor(method, run), self._outside(run)
        wrong = int(folds.mistakes(bettor, seen).sum())
        rate = betting_rate(wrong, len(folds.training(seen)), len(run), delta)
        refitted = type(bettor) is not Learned and (
            not bettor.calibrated or len(folds.labels) <= _REFITTED_UP_TO
        )
        if not (refitted or isinstance(bettor, FoldedMethod)):
            return [Bet(folds.codes(bettor, seen), rate, 0, len(run))]
        blocks, outside, bets = folds.batch[run], seen, []
        for block in np.unique(blocks).tolist():
            start, stop = np.searchsorted(blocks, [block, block + 1]).tolist()
            if isinstance(bettor, FoldedMethod) and start:
                codes = bettor.updated_codes(folds, outside, seen)
            else:
                codes = folds.codes(bettor.stand_in(), seen)
            bets.append(Bet(codes, rate, start, stop))
            seen = (*seen, block)
        return bets

    def certify(self, method: Method, codes: Ints, confidence: float) -> Certificate | None:
        """Certify any labelling, with bets by ``method``; ``None`` if the label set is empty."""
        labels, covered, delta = self.folds.labels, self.sample.covered, 1 - confidence
        known = np.full(len(codes), UNKNOWN)
        known[labels.nodes] = labels.codes
        placed = [self.bets(method, run, delta) for run in self.runs]
        named = [bet.labelling for bets in placed for bet in bets]
        if len(labels.classes) > len(named):
            # Otherwise the sets would hold a number for every node and class.
            known, codes = _renumbered(known, named), _renumbered(codes, named)
            placed = [
                [replace(bet, labelling=_renumbered(bet.labelling, named)) for bet in bets]
                for bets in placed
            ]
        sets = []
        for run, bets in zip(self.runs, placed, strict=True):
            draws = labels.nodes[run]
            stays = stays_in_pool(len(known), covered, draws)
            sets.append(LabelSet(known, draws, stays, bets, delta))
        errors = averaged_max_errors(sets, codes, among=covered)
        return None if errors is None else self.sample.certificate(errors, confidence, "label-set")

    def batches_of(self, run: Ints) -> Batches:
        """Return the batches that make up a run."""
        return tuple(np.unique(self.folds.batch[run]).tolist())

    def _outside(self, run: Ints) -> Batches:
        inside = self.batches_of(run)
        return tuple(batch for batch in self.folds.batches if batch not in inside)


def _renumbered(codes: Ints, named: list[Ints]) -> Ints:
    """Number each node's class by the first of the ``named`` labellings that gives it that class.

    A label set only asks whether a class is a bet's class at the same node, and that stays true.
    """
    numbers = np.where(codes == UNKNOWN, UNKNOWN, len(named))
    for number, labelling in reversed(list(enumerate(named))):
        numbers[codes == labelling] = number
    return numbers
