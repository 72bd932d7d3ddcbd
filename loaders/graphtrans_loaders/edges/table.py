"""The edge table that every graph reader returns, and a builder for it."""

import math
import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphtrans_loaders.errors import InputError, Reading, listed, quoted
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import SourceFile, one_each
from graphtrans_loaders.tables.cells import to_number
from graphtrans_loaders.tables.columns import Bools, Floats, Ints, TextColumn
from graphtrans_loaders.tables.titles import TYPE_KEYS, title_key

WEIGHT_FIX = (
    "Weights are similarities: use numbers from 0 up, drop the row, or give `unweighted=True`."
)
_FEW_ATTRIBUTES = 20
CITES = "cites"
"""The type of an edge from a paper to one in its references."""
_WEIGHT_KEYS = ("weight", "stringdbscore")
_SCORE_KEYS = ("score", "combinedscore", "confidence")
_ALIAS_KEYS = ("displayname", "sharedname", "stringdbcanonicalname", "queryterm")


@dataclass(frozen=True)
class EdgeTable:
    """A file's nodes and edges, with their directions, loops and repeats still in."""

    format: str
    names: list[str]
    sources: Ints
    """Positions in ``names``."""
    targets: Ints
    weights: Floats | None = None
    directed: bool | None = None
    """``None`` if the file does not say."""
    node_attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Columns in the order of ``names``; a readable name is under ``name``."""
    edge_attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Columns in the order of ``sources``, if the options asked for them."""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other identifiers, each with the names that it may stand for."""
    notes: tuple[str, ...] = ()
    removed: Mapping[str, str] = field(default_factory=dict)
    """The names that filters left without a row, each with the reason."""
    types: TextColumn | None = None
    """Each edge's type, which may be empty."""

    @property
    def is_typed_by_hand(self) -> bool:
        """Whether people write files of this format themselves, with slips in the names."""
        return self.format in ("tsv", "csv", "whitespace", "xlsx", "sif")

    @property
    def has_numbered_rows(self) -> bool:
        """Whether it is a matrix whose names only count its rows."""
        if self.format == "adjacency-matrix":
            return self.names == list(map(str, range(len(self.names))))
        return self.format in ("npz", "matrix-market")

    def where(self, keep: Bools) -> "EdgeTable":
        """Keep some of the edges, and all the nodes."""
        return self if keep.all() else self._rows(keep)

    def of_one_type(self, name: str) -> "EdgeTable":
        """Give every edge this type."""
        return replace(self, types=TextColumn([name], np.zeros(len(self.sources), dtype=np.int32)))

    def with_ways(self, one_way: Bools) -> "EdgeTable":
        """Say which edges have a direction. Among such, one that has none goes both ways."""
        if one_way.all() or not one_way.any():
            return replace(self, directed=bool(one_way.any()))
        back = np.flatnonzero(~one_way & (self.sources != self.targets))
        return replace(
            self._rows(np.concatenate([np.arange(len(one_way)), back])),
            sources=np.concatenate([self.sources, self.targets[back]]),
            targets=np.concatenate([self.targets, self.sources[back]]),
            directed=True,
        )

    def _rows(self, keep: Bools | Ints) -> "EdgeTable":
        rows = np.arange(len(self.sources))[keep].tolist() if self.edge_attributes else []
        return replace(
            self,
            sources=self.sources[keep],
            targets=self.targets[keep],
            weights=None if self.weights is None else self.weights[keep],
            edge_attributes={k: [v[i] for i in rows] for k, v in self.edge_attributes.items()},
            types=None if self.types is None else self.types.where(keep),
        )

    def in_order_of_use(self) -> "EdgeTable":
        """Number the nodes as the edges first name them, and drop those that none names."""
        unused = 2 * len(self.sources)
        first = np.full(len(self.names), unused, dtype=np.int64)
        for side, ends in enumerate((self.sources, self.targets)):
            np.minimum.at(first, ends, np.arange(side, unused, 2))
        return self.among(np.argsort(first)[: np.count_nonzero(first < unused)])

    def among(self, nodes: Ints) -> "EdgeTable":
        """Keep these nodes, in this order, and the edges between them."""
        place = np.full(len(self.names), -1, dtype=np.int32)
        place[nodes] = np.arange(len(nodes))
        kept = nodes.tolist()
        table = replace(
            self,
            names=[self.names[i] for i in kept],
            sources=place[self.sources],
            targets=place[self.targets],
            node_attributes={k: [v[i] for i in kept] for k, v in self.node_attributes.items()},
        )
        return table.where((table.sources >= 0) & (table.targets >= 0))


def weight_error(
    source: SourceFile, ends: Sequence[str], weight: object, line: int | None
) -> InputError:
    """Refuse one edge's weight."""
    kind = "negative weight" if isinstance(weight, float) and weight < 0 else "weight"
    shown = f"{weight:g}" if isinstance(weight, float) else quoted(weight)
    cause = f"edge {quoted(ends[0])} - {quoted(ends[1])} has {kind} {shown}"
    return source.error(cause, WEIGHT_FIX, line)


def filled_weights(
    source: SourceFile, weights: Floats, missing: Bools, lines: Ints | None = None
) -> Floats:
    """Give the edges that lack a weight the one that the options say, or ask for it."""
    if not missing.any():
        return weights
    own = weights[~missing & (weights > 0)]
    weight, count = getattr(source.options, "missing_weight", None), np.count_nonzero(missing)
    at = () if lines is None else lines[missing]
    if weight is None and (own != 1).any():
        values = {float(own.min()): "the least of the others", 1.0: "weight 1", 0.0: "no edge"}
        readings = [Reading(f"they mean {v}", {"missing_weight": k}) for k, v in values.items()]
        readings.append(Reading("every edge weighs 1", {"unweighted": True}))
        cause = (
            f"some weights are missing ({count:,}), "
            f"and the others lie from {own.min():g} to {own.max():g}"
        )
        raise source.unclear(cause, readings, next(iter(at), None))
    weights[missing] = weight = 1.0 if weight is None else weight
    source.note(f"edges without a weight ({count:,}) were given weight {weight:g}", lines=at)
    return weights


def check_weights(source: SourceFile, table: EdgeTable, lines: Ints | None = None) -> None:
    """Refuse a weight that is negative or not finite."""
    if table.weights is None:
        return
    bad = ~(np.isfinite(table.weights) & (table.weights >= 0))
    if bad.any():
        i = int(bad.argmax())
        ends = [table.names[table.sources[i]], table.names[table.targets[i]]]
        line = None if lines is None else int(lines[i])
        raise weight_error(source, ends, float(table.weights[i]), line)


def matrix_direction(rows: Ints, columns: Ints) -> bool | None:
    """Tell whether a matrix that is not symmetric is directed: one triangle may stand for both."""
    return None if (rows <= columns).all() or (rows >= columns).all() else True


def check_declared(source: SourceFile, nodes: int, size: int, line: int | None = None) -> None:
    """Refuse a count of nodes that is too large, or out of all proportion to the file's size."""
    source.check("nodes", nodes, "the number of nodes", line)
    source.check("declared", nodes - size, "the number of nodes that are only declared", line)


def chosen_graph(source: SourceFile) -> int:
    """Return which of a file's graphs is to be read, from 1."""
    asked = source.options.sheet or ""
    return int(asked) if asked.isdecimal() else 1


def check_graphs(source: SourceFile, count: int) -> None:
    """Ask which of a file's graphs is meant, if it has several and the options do not say."""
    if chosen_graph(source) not in range(1, max(count, 1) + 1):
        raise source.error(f"the file has no graph {chosen_graph(source)}", f"It has {count}.")
    if count > 1 and not (source.options.sheet or "").isdecimal():
        readings = one_each([str(number) for number in range(1, count + 1)])
        edit = "Save the one that is meant by itself."
        raise source.unclear(f"the file has {count:,} graphs", readings, edit=edit)


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    """Gather, for each alias, the names that it may stand for."""
    groups: dict[str, dict[str, None]] = {}
    for alias, name in pairs:
        if alias and alias != name:
            groups.setdefault(alias, {})[name] = None
    return {alias: tuple(names) for alias, names in groups.items()}


class EdgeBuilder:
    """Gathers the nodes and edges of a format that lists them one at a time."""

    def __init__(
        self, source: SourceFile, options: ReadOptions, weight_keys: Sequence[str] = _WEIGHT_KEYS
    ) -> None:
        self.source = source
        self.options = options
        self.directed: bool | None = None
        """What holds for the edges that do not say so themselves."""
        self.index: dict[str, int] = {}
        self.aliases: list[tuple[str, str]] = []
        self._declared: set[int] = set()
        self._ends = array("i")
        self._weights: dict[str, dict[int, float]] = {}
        self._node_values: dict[str, dict[int, Any]] = {}
        self._edge_values: dict[str, dict[int, Any]] = {}
        chosen = options.weight_column
        self._weight_keys = [title_key(chosen)] if chosen else weight_keys
        self._edge_keys: dict[str, str] = {}
        self._cells = 0
        self._type_keys = [title_key(options.type_column)] if options.type_column else TYPE_KEYS
        self._types: dict[str, dict[int, str]] = {}
        self._ways: dict[int, bool] = {}

    def node(self, name: str, values: Mapping[str, Any] | None = None) -> None:
        """Declare a node, or add to its attributes."""
        position = self.index.setdefault(name, len(self.index))
        self._declared.add(position)
        self._count(values)
        for key, value in (values or {}).items():
            if value is not None and value != "":
                self._node_values.setdefault(key, {})[position] = value

    def edge(
        self,
        ends: tuple[str, str],
        values: Mapping[str, Any] | None = None,
        line: int | None = None,
        *,
        directed: bool | None = None,
    ) -> None:
        """Add an edge; one of its attributes may be its weight, and one its type."""
        row, index = len(self._ends) // 2, self.index
        self._count(values)
        if directed is not None:
            self._ways[row] = directed
        self._ends.append(index.setdefault(ends[0], len(index)))
        self._ends.append(index.setdefault(ends[1], len(index)))
        for key, value in (values or {}).items():
            if value is None or value == "":
                continue
            if key not in self._edge_keys:
                self._edge_keys[key] = title_key(key)
            if self._edge_keys[key] in self._type_keys:
                self._types.setdefault(self._edge_keys[key], {})[row] = sys.intern(str(value))
            if self._edge_keys[key] in self._weight_keys and not self.options.unweighted:
                weight = value if isinstance(value, float) else to_number(str(value))
                if weight is None or not (math.isfinite(weight) and weight >= 0):
                    raise weight_error(self.source, ends, value if weight is None else weight, line)
                self._weights.setdefault(self._edge_keys[key], {})[row] = weight
            elif self.options.edge_attributes:
                self._edge_values.setdefault(key, {})[row] = value

    def finish(self, format: str, name_keys: Sequence[str] = ("name", "label")) -> EdgeTable:
        """Return the table. The first of ``name_keys`` that nodes have gives readable names."""
        ends = np.array(self._ends, dtype=np.int32).reshape(-1, 2)
        attributes = self._columns(self._node_values, len(self.index))
        by_key = {title_key(key): key for key in reversed(attributes)}
        if readable := next((by_key[key] for key in name_keys if key in by_key), None):
            attributes["name"] = [None if v is None else str(v) for v in attributes[readable]]
        for key in filter(None, map(by_key.get, _ALIAS_KEYS)):  # Cytoscape's other names
            pairs = zip(attributes[key], self.index, strict=True)
            self.aliases += [(alias, name) for alias, name in pairs if isinstance(alias, str)]
        table = EdgeTable(
            format,
            list(self.index),
            ends[:, 0],
            ends[:, 1],
            self._weight_column(len(ends)),
            self.directed,
            attributes,
            self._columns(self._edge_values, len(ends)),
            grouped(self.aliases),
            types=self._type_column(len(ends)),
        )
        if not self._ways:
            return table
        one_way = np.full(len(ends), bool(self.directed))
        one_way[list(self._ways)] = list(self._ways.values())
        return table.with_ways(one_way)

    def check_ends(self) -> None:
        """Report the ends of edges that are not declared as nodes; refuse them if none is."""
        missing = [name for name, i in self.index.items() if i not in self._declared]
        if len(self._declared) > 1 and missing and self._declared.isdisjoint(self._ends):
            cause = (
                f"the edges join {listed(missing, 3)}, "
                f"but the nodes are {listed(list(self.index), 3)}"
            )
            raise self.source.error(cause, "Export it again, with the nodes' ids as the ends.")
        if missing:
            text = f"edges name nodes that are not declared: {listed(missing, 5)}; added"
            self.source.note(text, items=missing)

    def _count(self, values: Mapping[str, Any] | None) -> None:
        """A default is written once, and given to every node or edge."""
        if values and len(values) > _FEW_ATTRIBUTES:
            self._cells += len(values)
            self.source.check_cells(self._cells, "the attributes")

    def _columns(self, values: dict[str, dict[int, Any]], rows: int) -> dict[str, list[Any]]:
        self.source.check("document", len(values) * rows, "the number of attribute cells")
        self.source.check_cells(len(values) * rows, "the attributes")
        return {key: list(map(column.get, range(rows))) for key, column in values.items()}

    def _type_column(self, rows: int) -> TextColumn | None:
        given = next((self._types[key] for key in self._type_keys if key in self._types), None)
        if given is None and self.options.type_column:
            raise self._no_attribute(self.options.type_column)
        return None if given is None else TextColumn.of(given.get(row, "") for row in range(rows))

    def _no_attribute(self, title: str) -> InputError:
        fix = f"The edges have: {listed(list(self._edge_keys)) or 'no attributes'}."
        return self.source.error(f"no edge has the attribute {quoted(title)}", fix)

    def _weight_column(self, rows: int) -> Floats | None:
        given = next(
            (self._weights[key] for key in self._weight_keys if key in self._weights), None
        )
        if given is None:
            if self.options.weight_column and not self.options.unweighted:
                raise self._no_attribute(self.options.weight_column)
            scores = [title for title, key in self._edge_keys.items() if key in _SCORE_KEYS]
            if scores and not self.options.unweighted:
                self.source.note(
                    f"{quoted(scores[0])} was not used for weights; see `weight_column=`"
                )
            return None
        weights, missing = np.ones(rows), np.ones(rows, dtype=bool)
        weights[list(given)], missing[list(given)] = list(given.values()), False
        # These formats leave out a weight of 1, but a missing score may be anything.
        if given is self._weights.get("weight") and self.options.missing_weight is None:
            if missing.any():
                self.source.note(f"edges without a weight ({missing.sum():,}) were given weight 1")
            return weights
        return filled_weights(self.source, weights, missing)
