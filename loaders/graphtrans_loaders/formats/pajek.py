"""Pajek's networks (.net, .paj), which igraph parses, and its partitions (.clu)."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import quote, unquote

from graphtrans_loaders.edges.names import named_by_labels
from graphtrans_loaders.edges.table import (
    WEIGHT_FIX,
    EdgeBuilder,
    EdgeTable,
    check_declared,
    check_graphs,
    chosen_graph,
    weight_error,
)
from graphtrans_loaders.errors import quoted
from graphtrans_loaders.formats.delimited import split_spaced
from graphtrans_loaders.formats.igraph_text import attribute_rows, read_by_igraph
from graphtrans_loaders.label_table import LabelTable
from graphtrans_loaders.options import ReadOptions
from graphtrans_loaders.source import DAMAGED, SourceFile
from graphtrans_loaders.tables.cells import to_number

_START = re.compile(r"(?:\s+|[%#].*|/\*.*)*+\*(vertices|network|partition)\b", re.IGNORECASE)
_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_FURTHER_SECTIONS = ("*network", "*partition", "*vector", "*permutation", "*cluster")
_KEYWORD = re.compile(r"^[ \t]*(\*.*)", re.MULTILINE)
_IDLE_LINE = re.compile(r"^[ \t]*+(?:(?:[%#]|/\*).*)?$", re.MULTILINE)
_DATA_LINE = re.compile(r"^[^%\n]", re.MULTILINE)
_NAMED_VERTEX = re.compile(r"^[ \t]*+\d++[ \t]++\S.*", re.MULTILINE)
_RELATION = re.compile(r"^[ \t]*+\d++:[ \t]", re.MULTILINE)
_ODD_EDGE = re.compile(
    r"^(?!%|[ \t]*+\d++[ \t]++\d++(?:[ \t]++(?![0.]++\s)\d++(?:\.\d++)?)?[ \t]*+$).+", re.M
)
_ZERO = -1.0  # stands for a weight of 0, which igraph also gives to the edges of a list
_MATRIX_CELL = re.compile(r"(?<!\S)(?!(?:%|\d++)\s)\S+")


def recognises(source: SourceFile) -> bool:
    """Know a network by its first keyword."""
    return bool(_START.match(source.head))


def recognises_partition(source: SourceFile) -> bool:
    """Know a partition by its keyword or ending, or by values that do not count the vertices."""
    start = _START.match(source.head)
    if not start or re.search(r"^ *\*(edges|arcs|matrix)", source.head, re.I | re.M):
        return False
    values = [line.strip() for line in source.head[start.end() :].split("\n")[1:50]]
    values = [value for value in values if value and value[0] != "%"]
    counting = values == [str(i + 1) for i in range(len(values))]
    bare = not counting and all(value.lstrip("-").isdecimal() for value in values)
    return start[1].lower() == "partition" or source.ending == ".clu" or bare


def _rows(source: SourceFile) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        if (cells := split_spaced(line)) and not line.lstrip().startswith(("%", "#", "/*")):
            yield number, cells


def _count(source: SourceFile, cells: list[str], line: int) -> int:
    if len(cells) < 2 or not cells[1].isdecimal() or len(cells[1]) > 30:
        raise source.error(f"{cells[0]} is not followed by a count", DAMAGED, line)
    source.check("nodes", int(cells[1]), "the number of vertices", line)
    return int(cells[1])


def _sections(source: SourceFile) -> Iterator[tuple[str, int, list[str], str]]:
    """Yield one network's sections: keyword, line, the keyword's cells, and the rest."""
    # igraph takes a blank line for the end of the file.
    before, *parts = _KEYWORD.split(_IDLE_LINE.sub("%", source.text().rstrip()) + "\n")
    if stray := _DATA_LINE.search(before):
        line = before.count("\n", 0, stray.start()) + 1
        raise source.error("this line stands before *Vertices", "Check `format=`.", line)
    line, started = before.count("\n") + 1, False
    keywords = [heading.split()[0].lower().partition(":")[0] for heading in parts[::2]]
    networks = [0, *(i for i, keyword in enumerate(keywords) if i and keyword == "*network")]
    check_graphs(source, len(networks))
    first = networks[chosen_graph(source) - 1]
    line += sum(body.count("\n") for body in parts[1 : 2 * first : 2])
    for keyword, heading, body in list(zip(keywords, parts[::2], parts[1::2], strict=True))[first:]:
        if started and keyword in _FURTHER_SECTIONS:
            source.note(f"what follows the network, from line {line}, was not read")
            return
        if keyword not in (_EDGE_SECTIONS if started else ("*network", "*vertices")):
            raise source.error(f"{quoted(heading.split()[0])} is out of place", DAMAGED, line)
        started |= keyword == "*vertices"
        yield keyword, line, heading.split(), body
        line += body.count("\n")


def _plain_vertex(found: re.Match[str]) -> str:
    number, name = split_spaced(found[0])[:2]
    return f'{number} "{quote(name)}"'


def _plain_edge(source: SourceFile, found: re.Match[str], line: int, *, weighted: bool) -> str:
    cells = found[0].split()
    weight = to_number(cells[2]) if weighted and len(cells) > 2 else None
    if len(cells) < 2 or (weight is not None and not 0 <= weight < math.inf):
        line += found.string.count("\n", 0, found.start())
        if len(cells) < 2:
            raise source.error("this edge has only one end", DAMAGED, line)
        raise weight_error(source, cells, weight, line)
    return " ".join(cells[:2] if weight is None else [*cells[:2], repr(weight or _ZERO)])


def _plain_matrix(source: SourceFile, body: str, shape: tuple[int, int], line: int) -> str:
    """Check the shape, which igraph does not."""
    rows = [[] if row == "%" else row.split() for row in body.split("\n")]
    for at, row in enumerate(rows, line):
        if row and len(row) != shape[1]:
            raise source.error(f"this row has {len(row)} of {shape[1]} values", DAMAGED, at)
    if sum(map(bool, rows)) != shape[0]:
        raise source.error("the matrix has too few or too many rows", DAMAGED, line)
    numbers = ((cell, to_number(cell)) for cell in _MATRIX_CELL.findall(body))
    if odd := next((cell for cell, x in numbers if x is None or not 0 <= x < math.inf), None):
        raise source.error(f"the matrix has the weight {quoted(odd)}", WEIGHT_FIX, line)
    return _MATRIX_CELL.sub(lambda cell: repr(to_number(cell[0])), body)


def _for_igraph(source: SourceFile, options: ReadOptions) -> list[str]:
    """Respell the file's sections, line for line, without the drawing."""
    pieces, keywords, size, first_mode = [], set(), 0, 0
    for keyword, line, cells, body in _sections(source):
        keywords.add(keyword)
        if keyword == "*vertices":
            size = _count(source, cells, line)
            check_declared(source, size, sum(map(len, source.chunks())), line)
            first_mode = _count(source, cells[1:], line) if "".join(cells[2:3]).isdecimal() else 0
            body = _NAMED_VERTEX.sub(_plain_vertex, body)
            pieces = ["%\n" * (line - 1), f"*vertices {size} {first_mode or ''}{body}"]
        elif keyword == "*matrix":
            shape = first_mode or size, size - first_mode
            pieces.append(keyword + _plain_matrix(source, body, shape, line))
        elif keyword.endswith("list"):
            pieces.append(keyword + _RELATION.sub("", body))
        elif keyword != "*network":
            plain = partial(_plain_edge, source, line=line, weighted=not options.unweighted)
            pieces.append(keyword + _ODD_EDGE.sub(plain, _RELATION.sub("", body)))
    if keywords.isdisjoint(_EDGE_SECTIONS):
        raise source.error("the Pajek file ends before its *Edges or *Arcs", DAMAGED)
    return pieces


def read(source: SourceFile, options: ReadOptions) -> EdgeTable:
    """Read a network. Vertices go by their names if each has its own, else by number."""
    sections, builder = _for_igraph(source, options), EdgeBuilder(source, options)
    # igraph gives all edges the direction of the last section, so each kind is read apart.
    for directed, others in ((True, ("*edges",)), (False, ("*arcs", "*matrix"))):
        own = ("%\n" * part.count("\n") if part.startswith(others) else part for part in sections)
        graph = read_by_igraph(source, "Pajek", "".join(own))
        names = [str(i + 1) for i in range(graph.vcount())]
        for name, values in zip(names, attribute_rows(graph.vs, ["name"]), strict=True):
            builder.node(name, {key: unquote(value) for key, value in values.items()})
        weights = (row.get("weight") for row in attribute_rows(graph.es, ["weight"]))
        for (i, j), weight in zip(graph.get_edgelist(), weights, strict=True):
            values = {"weight": 0.0 if weight == _ZERO else weight or None}
            builder.edge((names[i], names[j]), values, directed=directed)
    return named_by_labels(source, builder.finish("pajek"), always=True)


def read_partition(source: SourceFile) -> LabelTable:
    """Read one class for each vertex, under the vertex's number."""
    size, rows = None, list[tuple[str, str, int]]()
    for line, cells in _rows(source):
        if cells[0].lower() == "*vertices" and size is None:
            size = _count(source, cells, line)
        elif not cells[0].startswith("*"):
            rows += [(str(len(rows) + i), cell, line) for i, cell in enumerate(cells, 1)]
    if size is not None and len(rows) != size:
        raise source.error(f"{size:,} vertices are declared, but {len(rows):,} follow", DAMAGED)
    return replace(LabelTable.of("pajek-clu", rows), by_position=True)
