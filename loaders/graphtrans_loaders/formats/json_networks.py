"""Networks in JSON: NDEx's CX and CX2, Cytoscape's .cyjs, and VOSviewer's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from graphtrans_loaders.citations.works import ids_in
from graphtrans_loaders.edges.names import named_as_written, named_by_labels
from graphtrans_loaders.edges.table import EdgeBuilder, EdgeTable
from graphtrans_loaders.errors import quoted
from graphtrans_loaders.formats.json_text import flat, json_document
from graphtrans_loaders.formats.xml_text import typed
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import DAMAGED, SourceFile

_CX_START = re.compile(
    r'\s*\[\s*\{\s*"(CXVersion"|hasFragments"|(numberVerification|metaData|nodes|edges|@context'
    r'|networkAttributes|attributeDeclarations)"\s*:\s*\[)'
)
_Aspects = dict[str, list[dict[str, Any]]]


def recognises_cx(source: SourceFile) -> bool:
    """Know CX and CX2, lists of aspects that may come in fragments, by the first of them."""
    return bool(_CX_START.match(source.head))


def read_cx(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read nodes and edges. Nodes go by their names if each has its own, else by their ids."""
    document, builder = source.once(json_document), EdgeBuilder(source, options)
    aspects: _Aspects = defaultdict(list)
    with _laid_out_as(source, "CX"):
        for block in document:
            for name, elements in block.items():
                aspects[name] += elements if isinstance(elements, list) else []
        for status in aspects["status"]:
            if status.get("success") is False:
                cause = f"the program that wrote this failed: {quoted(status.get('error'))}"
                raise source.error(cause, DAMAGED)
        second = "CXVersion" in aspects or any("id" in node for node in aspects["nodes"][:1])
        (_add_cx2 if second else _add_cx)(aspects, builder)
    builder.check_ends()
    table = builder.finish("cx2" if second else "cx", name_keys=("name",))
    return named_as_written(table) or named_by_labels(source, table, always=True)


def _add_node(builder: EdgeBuilder, name: str, values: dict[str, Any]) -> None:
    builder.node(name, {key: flat(value) for key, value in values.items()})
    others = values.get("alias")
    for alias in [values.get("represents"), *(others if isinstance(others, list) else ())]:
        if isinstance(alias, str):
            builder.aliases.append((alias, name))
            if not (bare := alias.partition(":")[2]).isdecimal():
                builder.aliases.append((bare, name))


def _add_edge(builder: EdgeBuilder, edge: dict[str, Any], values: dict[str, Any]) -> None:
    builder.edge((str(edge["s"]), str(edge["t"])), {k: flat(v) for k, v in values.items()})


def _cx_values(source: SourceFile, attributes: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Gather attributes by their owners. CX writes numbers as text, beside their type."""
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    shared = 0
    for attribute in attributes:
        value, owners = attribute.get("v"), attribute["po"]
        if isinstance(owners, list) and isinstance(value, list):
            source.check_cells(shared := shared + len(owners) * len(value), "the attributes")
        if isinstance(value, str):
            value = typed(value, str(attribute.get("d")))
        for owner in owners if isinstance(owners, list) else [owners]:
            values[str(owner)][str(attribute["n"])] = value
    return values


def _add_cx(aspects: _Aspects, builder: EdgeBuilder) -> None:
    values = _cx_values(builder.source, aspects["nodeAttributes"])
    for node in aspects["nodes"]:
        own = {"name": node.get("n"), "represents": node.get("r")}
        _add_node(builder, str(node["@id"]), own | values[str(node["@id"])])
    values = _cx_values(builder.source, aspects["edgeAttributes"])
    for edge in aspects["edges"]:
        _add_edge(builder, edge, {"interaction": edge.get("i")} | values[str(edge.get("@id"))])


def _add_cx2(aspects: _Aspects, builder: EdgeBuilder) -> None:
    said = (attributes.get("directed") for attributes in aspects["networkAttributes"])
    builder.directed = next((value for value in said if isinstance(value, bool)), None)
    for kind in ("nodes", "edges"):
        declared = {
            k: v for d in aspects["attributeDeclarations"] for k, v in d.get(kind, {}).items()
        }
        full_names = {how["a"]: name for name, how in declared.items() if "a" in how}
        defaults = {name: how["v"] for name, how in declared.items() if "v" in how}
        for element in aspects[kind]:
            given = (element.get("v") or {}).items()
            values = defaults | {full_names.get(key, key): value for key, value in given}
            if kind == "nodes":
                _add_node(builder, str(element["id"]), values)
            else:
                _add_edge(builder, element, values)


def _has(source: SourceFile, pattern: str) -> bool:
    return source.head.lstrip().startswith("{") and bool(re.search(pattern, source.head))


def recognises_vosviewer(source: SourceFile) -> bool:
    """Know the file by its network of items."""
    return _has(source, r'"network"\s*:\s*\{\s*"(items|links|clusters)"')


def recognises_cytoscape(source: SourceFile) -> bool:
    """Know the file by its elements."""
    return _has(source, r'"elements"\s*:\s*(\{\s*"(nodes|edges)"|\[\s*\{)')


@contextmanager
def _laid_out_as(source: SourceFile, kind: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise source.error(f"a node, edge or attribute has no {error}", DAMAGED) from error
    except (AttributeError, TypeError) as error:
        raise source.error(f"this JSON is not laid out as {kind}", DAMAGED) from error


def read_vosviewer(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read items and links. An item's weights and scores are titled as in a map file."""
    builder = EdgeBuilder(source, options, ("strength",))
    builder.directed = False
    with _laid_out_as(source, "VOSviewer's"):
        network = source.once(json_document)["network"]
        for item in network.get("items") or ():
            name = str(item["id"] if "id" in item else item["label"])
            values = {k: flat(v) for k, v in item.items() if k not in ("id", "weights", "scores")}
            for kind in ("weight", "score"):
                values |= {f"{kind}<{k}>": flat(v) for k, v in item.get(f"{kind}s", {}).items()}
            builder.node(name, values)
            builder.aliases += [(doi, name) for doi in ids_in("doi", str(item.get("url")))]
        for link in network.get("links") or ():
            ends = str(link["source_id"]), str(link["target_id"])
            builder.edge(ends, {"strength": link.get("strength")})
    builder.check_ends()
    table = builder.finish("vosviewer")
    captions = {key: v for key, v in table.node_attributes.items() if key != "label"}
    return named_by_labels(source, replace(table, node_attributes=captions), always=True)


def read_cytoscape(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read the elements. Nodes go by their names if each has its own, else by their ids."""
    builder = EdgeBuilder(source, options)
    with _laid_out_as(source, "Cytoscape's"):
        document = source.once(json_document)
        said, elements = document.get("directed"), document["elements"]
        builder.directed = said if isinstance(said, bool) else None
        grouped_by_kind = isinstance(elements, dict)
        edges = elements.get("edges", []) if grouped_by_kind else list(filter(_is_edge, elements))
        nodes = (
            elements.get("nodes", [])
            if grouped_by_kind
            else [e for e in elements if not _is_edge(e)]
        )
        by_value = {}  # networkx writes an id as text, but an edge's ends as the nodes' values
        for values in map(_values, nodes):
            name = by_value[str(values.get("value"))] = str(values.pop("id"))
            builder.node(name, values)
        for values in map(_values, edges):
            ends = (str(values.pop(key)) for key in ("source", "target"))
            first, second = (
                end if end in builder.index else by_value.get(end, end) for end in ends
            )
            builder.edge((first, second), values)
    builder.check_ends()
    table = builder.finish("cyjs", ("name", "sharedname", "label"))
    return named_by_labels(source, table, always=True)


def _is_edge(element: dict[str, Any]) -> bool:
    return bool(element["data"].keys() >= {"source", "target"})


def _values(element: dict[str, Any]) -> dict[str, Any]:
    return {key: flat(value) for key, value in element["data"].items()}
