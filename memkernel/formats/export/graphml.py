"""The graph of some records as GraphML, for Gephi, Cytoscape, yEd and networkx."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents
from memkernel.formats.export.selection import Selection
from memkernel.memory.access import Access
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.store.store import Transaction

# XML has no way to write these, not even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(access: Access, tx: Transaction, selection: Selection, path: Path) -> Contents:
    import networkx as nx

    from memkernel.graph.building import fill

    records = [record for record, _ in selection.records(tx)]
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    catalogue = Catalogue(access, tx)
    fill(graph, tx, catalogue, records)
    plain: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for node, data in graph.nodes(data=True):
        plain.add_node(_xml(node), **{name: _xml(value) for name, value in data.items()})
    # An edge's key becomes its id, which other programs need to be unique.
    for number, (source, target, data) in enumerate(graph.edges(data=True)):
        values = {"type": _xml(data["type"]), "weight": float(data["weight"])}
        plain.add_edge(_xml(source), _xml(target), f"e{number}", **values)
    with path.open("wb") as file:
        nx.write_graphml(plain, file, named_key_ids=True)
    # An entity can be named after a page that is not in the graph.
    titled = [int(head.id[1:]) for head in catalogue.heads if head.title in graph]
    return Contents(len(records), [*(record.number for record in records), *titled])


def _xml(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime) else _NOT_XML.sub("\ufffd", str(value))
