"""From a path, several exports or a pandas table, to edges or to labels."""

import io
from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from typing import Any

import numpy as np

from graphtrans_loaders.catalogue import PAPER_TABLES, RECORDS, TABLE, FileFormat, format_of
from graphtrans_loaders.citations.network import citation_graph
from graphtrans_loaders.citations.works import ReferenceExport
from graphtrans_loaders.edges.names import without_clashing_serials
from graphtrans_loaders.edges.rows import score_filter
from graphtrans_loaders.edges.table import EdgeTable
from graphtrans_loaders.errors import InputError
from graphtrans_loaders.formats import edge_list, printed, records
from graphtrans_loaders.label_table import LabelTable
from graphtrans_loaders.options import FileOptions, ReadOptions
from graphtrans_loaders.several import holds_several, read_exports
from graphtrans_loaders.source import FilePath, Progress, SourceFile, no_progress, opened
from graphtrans_loaders.tables.grid import Grid
from graphtrans_loaders.tables.layout import Layout


def read_edges(
    path: FilePath | Sequence[FilePath],
    options: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> EdgeTable:
    """Read a graph file of any known format, or several reference exports as one graph."""
    options = options or ReadOptions()
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    if len(paths) != 1 or holds_several(paths[0], options):
        last, exports = read_exports(paths, options, progress)
        table = citation_graph(last, exports, options)
        if not table.names:
            raise last.error("the exports have no records", "Check that they were saved whole.")
        return _finished(last, table, options)
    with opened(paths[0], options, progress) as source:
        return _edges_in(source, options)


def read_records(
    path: FilePath, options: ReadOptions, progress: Progress = no_progress
) -> EdgeTable:
    """Read a table as a node in each row, whatever it looks like; or else a reference export."""
    with opened(path, options, progress) as source:
        format = format_of(source)
        plain = options.format is None and format.read_works is None
        return _edges_in(source, options, RECORDS if plain else format)


def read_frame_edges(
    frame: Any, options: ReadOptions, progress: Progress = no_progress
) -> EdgeTable:
    """Read a pandas table just as a file with its columns would be read."""
    if frame.index.dtype.kind != "i" or frame.index.name is not None:
        untitled = list(frame.index.names) == [None] and "node" not in frame.columns
        frame = frame.reset_index(names="node" if untitled else None, allow_duplicates=True)
    counted = list(frame.columns) == list(range(frame.shape[1]))
    usual = ["source", "target", "weight"] if counted and frame.shape[1] <= 3 else []
    frame = frame.set_axis((usual or list(map(str, frame.columns)))[: frame.shape[1]], axis=1)
    if frame.columns.has_duplicates or frame.empty:
        fix = "Give some rows, and each column its own title."
        raise InputError("the table is empty, or two columns have the same title", fix)
    texts = {title: "string" for title, kind in frame.dtypes.items() if kind.kind not in "biuf"}
    file = io.BytesIO()
    frame.astype(texts).to_parquet(file, index=False, compression=None)
    source = SourceFile("the table", file, options, progress)
    try:
        return _edges_in(source, options)
    finally:
        source.close()


def _edges_in(
    source: SourceFile, options: ReadOptions, format: FileFormat | None = None
) -> EdgeTable:
    return _finished(source, _edges(source, format or format_of(source), options), options)


def _finished(source: SourceFile, table: EdgeTable, options: ReadOptions) -> EdgeTable:
    if options.type_column and table.types is None:
        raise source.error("this file has no column of types", "Leave out `type_column=`.")
    directed = table.directed if options.directed is None else options.directed
    return replace(table, notes=source.all_notes(), directed=directed)


def _edges(source: SourceFile, format: FileFormat, options: ReadOptions) -> EdgeTable:
    format.check_options(source, options)
    scored = options.min_score is not None
    table = format.edges(source, replace(options, unweighted=False) if scored else options)
    if not table.names:
        raise source.error("the file has no nodes", "Check that it was saved whole.")
    table = without_clashing_serials(source, table)
    if "min_score" not in format.filters:
        for reason, keep in score_filter(source, table.weights, options.min_score).items():
            source.note(f"{np.count_nonzero(~keep):,} of {len(keep):,} edges left out: {reason}")
            table = table.where(keep)
    return replace(table, weights=None) if options.unweighted else table


def labels_in(source: SourceFile) -> LabelTable | EdgeTable | ReferenceExport | None:
    """Read a file's labels or sets, its nodes with their attributes, or its papers.

    Returns ``None`` for a plain table, whose columns have no meaning of their own.
    """
    format = format_of(source, labels=True)
    if format.read_labels is not None:
        return format.read_labels(source)
    if format is TABLE:
        return printed.read_literal(source)
    if format.read_works is not None:
        return format.export(source)
    return _edges(source, format, replace(_for_a_graph(source.options), unweighted=True))


def _for_a_graph(options: FileOptions) -> ReadOptions:
    return ReadOptions(**{one.name: getattr(options, one.name) for one in fields(FileOptions)})


def papers_in_table(source: SourceFile) -> ReferenceExport | None:
    """Read a table's rows as papers, if they are such."""
    notes = list(source.notes)
    try:
        format = next((one for one in PAPER_TABLES if one.recognises(source)), None)
        if format is None and not records.holds_papers(source):
            return None
        export = (format or RECORDS).export(source)
    except InputError:
        export = None  # whoever reads it as a plain table will say what is wrong
    if not (export and any(record.label or record.doubt for record in export.records)):
        source.notes[:] = notes
    return export


def exports_in(
    path: FilePath, options: FileOptions, progress: Progress = no_progress
) -> tuple[SourceFile, list[ReferenceExport]] | None:
    """Read a folder or an archive of reference exports; ``None`` if the path is one file."""
    if not holds_several(path, options):
        return None
    return read_exports([path], _for_a_graph(options), progress)


def special_format(source: SourceFile, *, labels: bool) -> str | None:
    """Name the format of a graph's file, or of ``labels``; ``None`` for a plain table."""
    if (format := format_of(source, labels=labels)) is not TABLE:
        return format.names[0]
    return "list" if labels and printed.read_literal(source) else None


def edge_roles(grid: Grid, options: ReadOptions) -> tuple[Layout, dict[str, int]]:
    """Say which columns of a plain table would be the ``source``, ``target`` and ``weight``."""
    layout, columns = edge_list.choose_columns(grid, options)
    roles = {"source": columns.ends[0], "target": columns.ends[1], "weight": columns.weight}
    return layout, {role: column for role, column in roles.items() if column is not None}
