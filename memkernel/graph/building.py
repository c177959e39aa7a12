"""Turning records into nodes and edges."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import networkx as nx

from memkernel.graph.entities import KINDS, Mention, entity_key, mentions
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.model.links import links_of
from memkernel.model.records import ID, Record
from memkernel.model.views import one_line, witness
from memkernel.store import overviews
from memkernel.store.store import Transaction

ENTITY, CODE = "entity", "code"
# The types of node that are not records.
NAMES = (ENTITY, CODE)

_LABEL_CHARACTERS = 60
# How much an edge counts in a community, before its entity's rarity does.
_WEIGHTS = {"topic": 0.7, "subject": 0.3, "session": 0.3}

# Source, target, type and weight.
EdgeRow = tuple[str, str, str, float]


def add_edges(graph: "nx.MultiDiGraph[str]", edges: Iterable[EdgeRow]) -> None:
    for source, target, type_, weight in edges:
        graph.add_edge(source, target, type_, type=type_, weight=weight)


def witnesses_of(graph: "nx.MultiDiGraph[str]", nodes: Iterable[str]) -> list[str]:
    """Of these records, and for each entity of one record that mentions it."""
    kept = (n for n in nodes if graph.nodes[n]["type"] != CODE)
    named = (graph.pred[n] if graph.nodes[n]["type"] == ENTITY else [n] for n in kept)
    records = dict.fromkeys(filter(None, (next(iter(own), None) for own in named)))
    return [witness(record, graph.nodes[record]["at"]) for record in records]


def _node(record: Record) -> dict[str, Any]:
    title = record.title if record.type == "page" else None
    return {
        "type": record.type,
        "kind": record.kind or record.details.get("state", record.type),
        "label": one_line(title or record.text[:1_000], _LABEL_CHARACTERS),
        "text": record.text,
        "status": record.status,
        "scope": record.scope,
        "at": record.at,
    }


def fill(
    graph: "nx.MultiDiGraph[str]", tx: Transaction, catalogue: Catalogue, records: Sequence[Record]
) -> None:
    graph.add_nodes_from((record.id, _node(record)) for record in records)
    linked = cache(catalogue.linked)
    direct: list[EdgeRow] = []
    dangling: list[list[Mention]] = []
    for record in records:
        dangling.append([])
        for target, type_ in links_of(record):
            head = None if ID.fullmatch(target) else linked(target, record.scope)
            if (end := head.id if head else target) in graph:
                direct.append((record.id, end, type_, 1.0))
            elif not ID.fullmatch(target):
                dangling[-1].append(Mention(head.title if head else target, "link", type_))
    ids = {record.number: record.id for record in records}
    for source, target_, type_, weight in overviews.edges_from(tx, ids):
        if target_ in ids:
            direct.append((ids[source], ids[target_], type_, weight))
    add_edges(graph, (edge for edge in direct if edge[0] != edge[1]))

    titles = {name for h in catalogue.heads if h.id in graph for name in (h.title, *h.aliases)}
    found = mentions(records, titles | {link.label for own in dangling for link in own})
    page_names = set(map(entity_key, titles))
    holders: dict[str, list[tuple[Record, Mention]]] = defaultdict(list)
    key_of = cache(entity_key)
    people = [mention.label for own in found for mention in own if mention.kind == "person"]
    people += [head.title for head in catalogue.heads if head.kind == "person" and head.id in graph]
    full_names = _full_names(set(people))
    for record, links, others in zip(records, dangling, found, strict=True):
        for mention in (*links, *others):
            if mention.kind in ("person", "name") and mention.label in full_names:
                mention = mention._replace(label=full_names[mention.label])
            key = key_of(mention.label)
            # A name that a page has stands for that page.
            named = mention.kind in ("person", "name") and key in page_names
            if named and (head := linked(mention.label, record.scope)) and head.id in graph:
                key = head.id
            holders[key].append((record, mention))
    for key, held in holders.items():
        add_edges(graph, _entity_edges(graph, key, held, len(records)))


def _full_names(people: set[str]) -> dict[str, str]:
    """By first name, the people whose first name nobody else has."""
    named = [(name.split()[0], name) for name in people if " " in name.strip()]
    sharing = Counter(first for first, _ in named)
    return {first: name for first, name in named if sharing[first] == 1}


def _entity_edges(
    graph: "nx.MultiDiGraph[str]", key: str, held: list[tuple[Record, Mention]], total: int
) -> Iterator[EdgeRow]:
    kind = min((mention.kind for _, mention in held), key=KINDS.index)
    if ID.fullmatch(key):
        if key not in graph or graph.nodes[key]["type"] != "page":
            return
        node = key
    else:
        spellings = Counter(mention.label for _, mention in held if mention.kind == kind)
        node = spellings.most_common(1)[0][0]
        label, first = one_line(node, _LABEL_CHARACTERS), min(record.at for record, _ in held)
        graph.add_node(node, type=ENTITY, kind=kind, label=label, at=first)
    # What nearly every record mentions says little about any of them.
    rarity = math.log(1 + total / len(held)) / math.log(1 + total)
    weight = round(rarity * _WEIGHTS.get(kind, 1), 4)
    tied = {node, *graph.predecessors(node)}
    for record, mention in held:
        if record.id not in tied or mention.kind == "link":
            tied.add(record.id)
            yield record.id, node, mention.edge, weight
