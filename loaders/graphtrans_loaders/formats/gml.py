"""The Graph Modelling Language, which igraph parses."""

import html
import re
from typing import Any

from graphtrans_loaders.edges.names import named_by_labels
from graphtrans_loaders.edges.table import EdgeBuilder, EdgeTable, check_graphs, chosen_graph
from graphtrans_loaders.formats.igraph_text import attribute_rows, read_by_igraph
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import DAMAGED, SourceFile

_START = re.compile(
    r'(?:\s+|#.*|(?!graph\b)\w+[ \t]+(?:"[^"]*"|[\d.]+))*+graph\s*\[', re.IGNORECASE
)
_COMMENT = re.compile(r'("[^"]*")|(?<![^\s\[\]])#.*')
_PAIR = re.compile(r'(?<![\w.-])([^\W\d][\w.-]*+)(\s*+)("[^"]*"|\[|[^\s\[\]"]+)|\]')
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});")
_NAMES_OF_NODES = {
    ("graph", "node", "id"),
    ("graph", "edge", "source"),
    ("graph", "edge", "target"),
}


def recognises(source: SourceFile) -> bool:
    """Know the file by ``graph [``, after any creator and version."""
    return bool(_START.match(source.head))


def _value(token: str) -> Any:
    if token.startswith('"'):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
    for kind in (int, float):
        try:
            return kind(token)
        except ValueError:
            continue
    return token


class _Numbering:
    """Stands numbers in for keys and values.

    igraph refuses what programs do write: ids that are text or repeat, bare words, keys with dots
    and ends that are not declared. It also rounds long integers.
    """

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.keys: dict[str, int] = {}
        self.values: list[Any] = []
        self.numbers: dict[str, int] = {}
        """Where each node's name is among the values."""
        self.declared: set[int] = set()
        self.edge_starts: list[int] = []
        self.graphs, self._chosen = 0, chosen_graph(source)
        self._path: list[str] = []

    def __call__(self, pair: re.Match[str]) -> str:
        key, gap, token = pair.groups()
        if key is None:
            self._path = self._path[:-1]
            return "]"
        gap = " " + gap + "\n" * token.count("\n")
        if token == "[":
            return f"{self._opened(key.lower(), pair.start())}{gap}["
        if key == "directed" and self._path == ["graph"]:
            return f"{key}{gap}{int(token == '1')} "
        number = len(self.values)
        self.values.append(_value(token))
        if (*self._path, key) not in _NAMES_OF_NODES:
            return f"k{self.keys.setdefault(key, len(self.keys))}{gap}{number} "
        first = self.numbers.setdefault(str(self.values[-1]), number)
        number = number if key == "id" and first in self.declared else first
        self.declared.update([number] * (key == "id"))
        return f"{key}{gap}{number} "

    def _opened(self, key: str, start: int) -> str:
        self.graphs += key == "graph" and not self._path
        wanted = key in ("graph", "node", "edge") and self.graphs == self._chosen
        self._path.append(key if wanted else "other")
        self.source.check("nesting", len(self._path), "the depth of nesting")
        self.edge_starts += [start] * (self._path == ["graph", "edge"])
        return self._path[-1]

    def rows(self, elements: Any) -> list[dict[str, Any]]:
        keys = {f"k{number}": key for key, number in self.keys.items()}
        rows = attribute_rows(elements, keys)
        return [{keys[k]: self.values[int(v)] for k, v in row.items()} for row in rows]


def read(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read nodes and edges. An edge's ``weight``, or else its numeric ``value``, is its weight."""
    text, numbering = _COMMENT.sub(r"\1", source.text()).rstrip(), _Numbering(source)
    numbered = _PAIR.sub(numbering, text)
    check_graphs(source, numbering.graphs)
    # igraph gives every node and edge a value for each key that any has.
    elements = len(numbering.numbers) + len(numbering.edge_starts)
    source.check_cells(len(numbering.keys) * elements / 2, "the attributes")
    undeclared = set(numbering.numbers.values()) - numbering.declared
    added = "".join(f"node [ id {number} ] " for number in undeclared)
    numbered = re.sub(r"graph\s*\[", rf"\g<0> {added}", numbered, count=1)
    graph, builder = read_by_igraph(source, "GML", numbered), EdgeBuilder(source, options)
    ids = [int(row.get("id", -1)) for row in attribute_rows(graph.vs, ["id"])]
    if -1 in ids:
        raise source.error("a node has no id", DAMAGED)
    builder.directed = graph.is_directed()
    builder.index.update((name, i) for i, name in enumerate(numbering.numbers))
    own = [str(numbering.values[number]) for number in ids]
    for number, name, values in zip(ids, own, numbering.rows(graph.vs), strict=True):
        if number not in undeclared:
            builder.node(name, values)
    line, counted_to = 1, 0
    edges = zip(graph.get_edgelist(), numbering.rows(graph.es), numbering.edge_starts, strict=False)
    for (i, j), values, start in edges:
        line, counted_to = line + text.count("\n", counted_to, start), start
        numeric = isinstance(values.get("value"), int | float)
        if numeric and "weight" not in values and not options.weight_column:
            values["weight"] = values.pop("value")
        builder.edge((own[i], own[j]), values, line)
    builder.check_ends()
    return named_by_labels(source, builder.finish("gml"), always=False)
