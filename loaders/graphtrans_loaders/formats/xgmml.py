"""XGMML, in which Cytoscape exports networks."""

from typing import Any

from graphtrans_loaders.edges.names import named_by_labels
from graphtrans_loaders.edges.table import EdgeBuilder, EdgeTable
from graphtrans_loaders.formats.xml_text import XmlReader, root_of, typed
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import SourceFile


def recognises(source: SourceFile) -> bool:
    """Know the file by its root element, and by its namespace or its nodes."""
    return root_of(source) == "graph" and ("XGMML" in source.head or "<node" in source.head)


class _XgmmlReader(XmlReader):
    def __init__(self, source: SourceFile, options: ReadOptions) -> None:
        super().__init__(source)
        self.builder = EdgeBuilder(source, options)
        self._open_elements: list[tuple[list[str], dict[str, Any]]] = []

    def opened(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "graph" and not self.path:
            self.builder.directed = {"1": True, "0": False}.get(attributes.get("directed", ""))
        elif tag in ("node", "edge"):
            keys: tuple[str, ...] = ("id",) if tag == "node" else ("source", "target")
            # Within a group, an element may only point at one that is declared elsewhere.
            keys = () if "xlink:href" in attributes else keys
            names = [self.required(tag, attributes, key) for key in keys]
            own: dict[str, Any] = {
                key: attributes[key] for key in ("label", "weight") if key in attributes
            }
            self._open_elements.append((names, own))
        elif tag == "att" and self.path[-1] in ("node", "edge") and "value" in attributes:
            kind = attributes.get("type", "string").replace("real", "double")
            self._open_elements[-1][1][attributes.get("name", "")] = typed(
                attributes["value"], kind
            )

    def closed(self, tag: str, text: str) -> None:
        if tag not in ("node", "edge"):
            return
        names, values = self._open_elements.pop()
        if len(names) == 1:
            self.builder.node(names[0], values)
        elif names:
            self.builder.edge((names[0], names[1]), values, self.line)


def read(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read nodes and edges. Nodes go by their names if each has its own, else by their ids."""
    reader = _XgmmlReader(source, options)
    reader.parse()
    reader.builder.check_ends()
    table = reader.builder.finish("xgmml", ("name", "sharedname", "label"))
    return named_by_labels(source, table, always=True)
