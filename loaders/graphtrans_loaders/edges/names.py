"""What nodes are called, where a file gives each both a serial number and a name."""

from collections import Counter
from dataclasses import replace

from graphtrans_loaders.edges.table import EdgeTable, grouped
from graphtrans_loaders.errors import quoted
from graphtrans_loaders.source import SourceFile


def _renamed(table: EdgeTable, names: list[str]) -> EdgeTable:
    """Give the nodes other names."""
    new = dict(zip(table.names, names, strict=True))
    aliases = {alias: tuple(map(new.__getitem__, of)) for alias, of in table.aliases.items()}
    return replace(table, names=names, aliases=aliases)


def named_as_written(table: EdgeTable) -> EdgeTable | None:
    """Name nodes by the attribute ``node``, where our own files keep what cannot be an id."""
    own = table.node_attributes.get("node", [None])
    if not all(isinstance(name, str) for name in own) or len(set(own)) < len(own):
        return None
    attributes = {key: values for key, values in table.node_attributes.items() if key != "node"}
    return replace(_renamed(table, list(own)), node_attributes=attributes)


def named_by_labels(source: SourceFile, table: EdgeTable, *, always: bool) -> EdgeTable:
    """Name nodes by their labels in place of serial numbers, if each has its own.

    Unless ``always``, do so only if one could be taken for the other: networkx writes the nodes
    1, 2, 3 to GML as ids 0, 1, 2 with labels "1", "2", "3".
    """
    labels, ids = list(table.node_attributes.get("name", ())), set(table.names)
    pairs = zip(labels, table.names, strict=False)
    confusable = any(label in ids and label != id_ for label, id_ in pairs)
    if not labels or not (always or confusable):
        return table
    if None in labels or len(set(labels)) < len(labels):
        source.note("nodes go by their ids, because their names repeat or some have none")
        return table
    attributes = {key: values for key, values in table.node_attributes.items() if key != "name"}
    named = replace(_renamed(table, labels), node_attributes={**attributes, "id": table.names})
    if confusable:
        return named
    return replace(
        named, aliases={**named.aliases, **grouped(zip(table.names, labels, strict=True))}
    )


def without_clashing_serials(source: SourceFile, table: EdgeTable) -> EdgeTable:
    """Call nodes by their names, if one node's name is another's serial number.

    The serial numbers become the attribute ``id``, and part of a name that is shared or missing.
    """
    labels = table.node_attributes.get("name", ())
    if not len(labels) or not all(map(str.isdecimal, table.names)):
        return table
    ids, counts = set(table.names), Counter(str(label) for label in labels if label is not None)
    pairs = list(zip(labels, table.names, strict=True))
    clash = next((str(own) for own, id_ in pairs if str(own) in ids and str(own) != id_), None)
    # Values that mostly repeat are classes, and no names.
    if clash is None or len(counts) < 0.75 * counts.total() or 2 * counts.total() < len(ids):
        return table
    names = [
        f"id {id_}" if own is None else str(own) + f" (id {id_})" * (counts[str(own)] > 1)
        for own, id_ in pairs
    ]
    if len(set(names)) < len(names):
        return table
    source.note(
        f"nodes go by their names and not by the file's serial numbers, since {quoted(clash)} "
        "is one node's name and another's number",
        items=table.names,
        became=names,
    )
    attributes = {**table.node_attributes, "id": table.names}
    if len(counts) == len(names):
        del attributes["name"]
    return replace(_renamed(table, names), node_attributes=attributes)
