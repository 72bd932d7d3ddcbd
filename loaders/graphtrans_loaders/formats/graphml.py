"""GraphML, as Cytoscape, Gephi, yEd, igraph and networkx write it."""

from dataclasses import dataclass, field
from typing import Any

from graphtrans_loaders.edges.names import named_as_written
from graphtrans_loaders.edges.table import EdgeBuilder, EdgeTable, check_graphs, chosen_graph
from graphtrans_loaders.formats.xml_text import XmlReader, root_of, typed
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import SourceFile

_DIRECTED = {"directed": True, "true": True, "undirected": False, "false": False}


def recognises(source: SourceFile) -> bool:
    """Know the file by its root element."""
    return root_of(source) == "graphml"


@dataclass
class _Element:
    """A node, with one name, or an edge, with two."""

    tag: str
    names: tuple[str, ...]
    line: int
    directed: bool | None
    data: dict[str, str] = field(default_factory=dict)
    caption: str | None = None


class _GraphmlReader(XmlReader):
    def __init__(self, source: SourceFile, options: ReadOptions) -> None:
        super().__init__(source)
        self.builder = EdgeBuilder(source, options)
        self.waiting: list[_Element] = []  # Cytoscape declares its keys last
        self._keys: dict[str, dict[str, str]] = {}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._open_elements: list[_Element] = []
        self._key = ""
        self.graphs, self._chosen = 0, chosen_graph(source)
        self.ours = False

    def opened(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self.path[-1] if self.path else ""
        if tag == "data":
            self._key = attributes.get("key", "")
        elif tag == "key":
            self._key = self.required(tag, attributes, "id")
            self._keys[self._key] = attributes
        elif tag == "graph":
            self.graphs += parent == "graphml"
            if self.graphs == self._chosen:
                self.ours |= attributes.get("id") == "graphtrans"
                if parent == "graphml":
                    self.builder.directed = _DIRECTED.get(attributes.get("edgedefault", ""))
        elif parent == "graph" and tag in ("node", "edge"):
            keys = ("id",) if tag == "node" else ("source", "target")
            names = tuple(self.required(tag, attributes, key) for key in keys)
            directed = _DIRECTED.get(attributes.get("directed", ""))
            self._open_elements.append(_Element(tag, names, self.line, directed))
            if tag == "node" and self.graphs == self._chosen:
                self.builder.node(names[0])
        elif tag == "hyperedge":
            fix = "Write it as edges between pairs of its nodes."
            self.source.bad_row(self.source.error("this is a hyperedge", fix, self.line))

    def closed(self, tag: str, text: str) -> None:
        parent = self.path[-1] if self.path else ""
        element = self._open_elements[-1] if self._open_elements else None
        if tag == "default" and parent == "key":
            owner = self._keys.get(self._key, {}).get("for", "all")
            for kind in self._defaults.keys() & ({"node", "edge"} if owner == "all" else {owner}):
                self._defaults[kind][self._key] = text
        elif element is None:
            return
        elif tag == "data" and parent == element.tag:
            element.data[self._key] = text
        elif tag == "NodeLabel" and text.strip():  # yEd's visible name
            element.caption = element.caption or text.strip()
        elif tag == element.tag and parent == "graph":
            self._open_elements.pop()
            if self.graphs != self._chosen:
                return
            if element.data.keys() <= self._keys.keys():
                self.add(element)
            else:
                self.waiting.append(element)

    def add(self, element: _Element) -> None:
        values: dict[str, Any] = {}
        for key, text in (self._defaults[element.tag] | element.data).items():
            declared = self._keys.get(key, {})
            value = typed(text, declared.get("attr.type", "string"))
            missing = (
                element.tag == "node" and declared.get("attr.type") == "double" and text == "NaN"
            )
            if "yfiles.type" not in declared and not missing:
                values[declared.get("attr.name", key)] = value
        if element.tag == "edge":
            ends = element.names[0], element.names[1]
            self.builder.edge(ends, values, element.line, directed=element.directed)
        else:
            self.builder.node(element.names[0], {"label": element.caption} | values)


def read(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read a graph, with the graphs inside its nodes."""
    reader = _GraphmlReader(source, options)
    reader.parse()
    check_graphs(source, reader.graphs)
    for element in reader.waiting:
        reader.add(element)
    reader.builder.check_ends()
    table = reader.builder.finish("graphml")
    return (reader.ours and named_as_written(table)) or table
