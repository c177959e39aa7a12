"""The graph of some records as GraphML, for Gephi, Cytoscape, yEd and networkx."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from xml.sax.saxutils import escape, quoteattr

from memkernel.curation.publishing import Contents
from memkernel.formats.export.selection import Selection
from memkernel.memory.access import Access
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.store.store import Transaction

if TYPE_CHECKING:
    import networkx as nx

_NODE_DATA = ("type", "kind", "label", "text", "status", "scope", "at")
# A parser would read a bare one as a line feed.
_RETURN = {"\r": "&#13;"}
# XML has no way to write these, not even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(access: Access, tx: Transaction, selection: Selection, path: Path) -> Contents:
    import networkx as nx

    from memkernel.graph.building import fill

    records = [record for record, _ in selection.records(tx)]
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    catalogue = Catalogue(access, tx)
    fill(graph, tx, catalogue, records)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_lines(graph))
    # An entity can be named after a page that is not in the graph.
    titled = [int(head.id[1:]) for head in catalogue.heads if head.title in graph]
    return Contents(len(records), [*(record.number for record in records), *titled])


def _lines(graph: "nx.MultiDiGraph[str]") -> Iterator[str]:
    """Written as it goes: networkx would first build the whole document, at many times its size."""
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name in _NODE_DATA:
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="string"/>\n'
    yield '<key id="edge_type" for="edge" attr.name="type" attr.type="string"/>\n'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield '<graph edgedefault="directed">\n'
    ids = {node: quoteattr(_legal(node)) for node in graph}
    for node, data in graph.nodes(data=True):
        values = "".join(_data(name, data[name]) for name in _NODE_DATA if name in data)
        yield f"<node id={ids[node]}>{values}</node>\n"
    for number, (source, target, data) in enumerate(graph.edges(data=True)):
        values = _data("edge_type", data["type"]) + _data("weight", data["weight"])
        yield f'<edge id="e{number}" source={ids[source]} target={ids[target]}>{values}</edge>\n'
    yield "</graph>\n</graphml>\n"


def _data(key: str, value: object) -> str:
    text = value.isoformat() if isinstance(value, datetime) else _legal(str(value))
    return f'<data key="{key}">{escape(text, _RETURN)}</data>'


def _legal(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
