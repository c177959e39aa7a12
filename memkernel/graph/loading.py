"""Reading the records that a graph needs, and no more of a large store than that."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING

import networkx as nx

from memkernel.graph import choosing
from memkernel.graph.building import CODE, ENTITY, fill
from memkernel.graph.entities import entity_key, mentions
from memkernel.memory.access import Access
from memkernel.memory.wiki.catalogue import Catalogue
from memkernel.model.errors import NotFound
from memkernel.model.filters import Filter, FilterOptions
from memkernel.model.links import links_of
from memkernel.model.records import ID, Record
from memkernel.search.hits import Hit, Hits
from memkernel.store import overviews, revisions
from memkernel.store.bulk import collecting_rarely
from memkernel.store.store import Transaction

if TYPE_CHECKING:
    from memkernel.graph.code import CodeLayer

# A limited graph is chosen from at least this many records.
_POOL = 450
_PER_ENTITY = 100
_ENTITIES_FOLLOWED = 3
_SESSION_REACH = 2_000
_OPENED_AT_ONCE = 25
_READ_FROM_TEXT = ("name", "path", "topic")
_HITS = 30
# These count though they share no word with the query.
_HITS_BY_MEANING = 5

Graph = nx.MultiDiGraph
# Recall, under the graph's filters.
Search = Callable[..., Hits]


@dataclass(frozen=True)
class Extent:
    """What a graph is of."""

    query: str | None = None
    around: tuple[str, ...] = ()
    hops: int = 2
    limit: int | None = None
    filters: FilterOptions = field(default_factory=lambda: FilterOptions())
    # Nodes whose neighbours are added, a few more for each time that one is named.
    expanded: tuple[str, ...] = ()
    # With None, the code that its atoms mention, if the project has an index.
    code: bool | None = None


@dataclass
class Loaded:
    graph: "Graph[str]"
    nodes: list[str]
    seeds: list[str]
    # How many records pass the filters.
    total: int
    # The store's last change and its epoch, when it was read.
    change: int
    epoch: int


def node_named(graph: "Graph[str]", name: str) -> str | None:
    """A record by its id, an entity by any spelling of its name, or a page by its title."""
    if name in graph:
        return name
    key = entity_key(name)
    named = (
        node
        for node, data in graph.nodes(data=True)
        if data["type"] in (ENTITY, CODE, "page")
        and entity_key(node if data["type"] == ENTITY else data["label"]) == key
    )
    return next(named, key if key in graph else None)


class _Pool:
    def __init__(self, access: Access, tx: Transaction, wanted: Filter) -> None:
        self._tx = tx
        self.catalogue = Catalogue(access, tx)
        self.passing = overviews.Passing(tx, wanted)
        self.records: dict[int, Record] = {}

    @property
    def is_whole(self) -> bool:
        return len(self.records) == self.passing.total

    def add(self, numbers: Sequence[int]) -> None:
        self._load(self.passing.among(numbers))

    def _load(self, numbers: Sequence[int]) -> None:
        self.records |= revisions.latest(self._tx, [n for n in numbers if n not in self.records])

    def add_newest(self, count: int) -> None:
        """Statements before turns, and no type in place of all the others."""
        for place, type_ in enumerate(("page", "commitment", "atom", "turn")):
            room = max(count - len(self.records), 0)
            self._load(self.passing.newest(type_, room // 6 if place < 2 else room))
        for type_ in self.passing.counts:
            if (room := count - len(self.records)) > 0:
                waiting = (n for n in self.passing.newest(type_) if n not in self.records)
                self._load(list(islice(waiting, room)))

    def add_around(self, name: str, count: int) -> None:
        """The records that may be one edge from this node."""
        if self.is_whole:
            return
        clues = [name]
        if ID.fullmatch(name):
            number = int(name[1:])
            self.add([number, *overviews.edge_ends(self._tx, number)])
            if (record := self.records.get(number)) is None:
                return
            ends = [self._page_id(link.target, record.scope) for link in links_of(record)]
            self.add([int(end[1:]) for end in ends if ID.fullmatch(end)][:count])
            clues = [f"[[{name}", *filter(None, [record.title] * (record.type == "page"))]
        for clue in clues:
            with closing(overviews.mentioning(self._tx, clue)) as found:
                numbers = list(islice(chain.from_iterable(map(self.passing.among, found)), count))
            self._load(numbers)

    def add_session_of(self, turn: str) -> None:
        numbers = overviews.stored_beside(self._tx, self.records[int(turn[1:])], _SESSION_REACH)
        self.add(numbers[:_PER_ENTITY])

    def _page_id(self, name: str, scope: str) -> str:
        head = self.catalogue.linked(name, scope)
        return head.id if head else name

    def graph(self) -> "Graph[str]":
        graph: Graph[str] = Graph()
        fill(graph, self._tx, self.catalogue, [self.records[n] for n in sorted(self.records)])
        return graph


@collecting_rarely()
def load(access: Access, extent: Extent, search: Search, code: "CodeLayer | None") -> Loaded:
    """The code is read outside the store's snapshot, as indexing it can take seconds."""
    hits, holders = list[Hit](), dict[str, list[int]]()
    if extent.query:
        hits = _close(found := search(extent.query, _HITS))
        # With no limit, or in a small store, every record is read anyway.
        if extent.hops > 1 and extent.limit and found.searched > _POOL:
            holders = _holders_of_names(search, hits)
    symbols = {name: code.named(name) for name in (*extent.around, *extent.expanded) if code}
    clues = {name: code.clue(own[0]) for name, own in symbols.items() if own and code}
    wanted = access.filter(extent.filters)
    with access.store.read() as tx:
        pool = _Pool(access, tx.at(wanted.known_at), wanted)
        graph, seeds = _of_records(pool, extent, hits, clues, holders)
    if code:
        code.link(graph, pool.records.values())
        seeds = _with_code(code, graph, extent, seeds)
    if extent.query or extent.around:
        nodes = choosing.near(graph, seeds, extent.hops)[: extent.limit]
    elif code and extent.code:
        nodes = _overview_with_code(code, graph, extent.limit)
    else:
        nodes = choosing.overview(graph, extent.limit or len(graph))
    if code and extent.expanded:
        for name, times in Counter(extent.expanded).items():
            code.grow(graph, symbols[name], 1, len(nodes) + times * _OPENED_AT_ONCE)
        code.tie(graph)
    nodes = _with_expansions(graph, nodes, extent.expanded)
    return Loaded(graph, nodes, seeds, pool.passing.total, tx.last_change, tx.state.epoch)


def _close(hits: Hits) -> list[Hit]:
    return [
        hit
        for hit in hits
        if hit.parts.get("words") or (hit.rank <= _HITS_BY_MEANING and not hit.weak)
    ]


def _holders_of_names(search: Search, hits: Sequence[Record]) -> dict[str, list[int]]:
    """For what the hits mention most. The index spares a pass over every record for each."""
    found = (m.label for own in mentions(hits, ()) for m in own if m.kind in _READ_FROM_TEXT)
    return {
        name: [h.number for h in search(name, _PER_ENTITY, mode="keyword") if h.parts.get("words")]
        for name, _ in Counter(found).most_common(_ENTITIES_FOLLOWED + 1)
    }


def _of_records(
    pool: _Pool,
    extent: Extent,
    hits: Sequence[Record],
    clues: dict[str, str],
    holders: dict[str, list[int]],
) -> tuple["Graph[str]", list[str]]:
    """The graph and its seeds. For a name in the code, `clues` has how a record would spell it."""
    size = pool.passing.total if extent.limit is None else max(_POOL, extent.limit * 3 // 2)
    focused = bool(extent.query or extent.around)
    if pool.passing.total <= size or not focused:
        pool.add_newest(size)
    pool.add([hit.number for hit in hits])
    names = [_page_or_name(pool.catalogue, name) for name in extent.around]
    for name in names:
        pool.add_around(clues.get(name, name), min(size, extent.limit or size) // len(names))
    for name, times in Counter(extent.expanded).items():
        pool.add_around(clues.get(name, name), _PER_ENTITY + times * _OPENED_AT_ONCE)
    graph = pool.graph()
    names = [name for name in names if name not in clues or node_named(graph, name)]
    seeds = _seeds(graph, extent, names, hits)
    if focused and extent.hops > 1 and not pool.is_whole:
        records = [seed for seed in seeds if graph.nodes[seed]["type"] != ENTITY]
        shared = Counter(n for r in records for n in graph.succ[r] if not ID.fullmatch(n))
        for entity, _ in shared.most_common(_ENTITIES_FOLLOWED):
            if entity in holders:
                pool.add(holders[entity])
            elif graph.nodes[entity]["kind"] == "session":
                pool.add_session_of(next(r for r in records if entity in graph.succ[r]))
            else:
                pool.add_around(entity, _PER_ENTITY)
        graph = pool.graph() if shared else graph
        seeds = _seeds(graph, extent, names, hits)
    return graph, seeds


def _with_code(
    code: "CodeLayer", graph: "Graph[str]", extent: Extent, seeds: list[str]
) -> list[str]:
    """Add the code that is near the seeds, and return them with those that are code."""
    seeds = [seed for seed in seeds if seed in graph]
    own = [symbol for name in extent.around for symbol in code.named(name)]
    if extent.query:
        own += code.found(extent.query) if extent.code else code.named(extent.query)
    most = extent.limit or sys.maxsize
    code.grow(graph, code.linked_from(graph, seeds), extent.hops - 1, most)
    code.grow(graph, own, extent.hops, most)
    code.tie(graph)
    return list(dict.fromkeys([*(symbol.id for symbol in own), *seeds]))


def _overview_with_code(code: "CodeLayer", graph: "Graph[str]", limit: int | None) -> list[str]:
    """Code gets up to half of the nodes, and whatever the records leave."""
    nodes = choosing.overview(graph, limit - min(code.size(), limit // 2) if limit else len(graph))
    nodes += code.overview(graph, nodes, limit and limit - len(nodes))
    code.tie(graph)
    return nodes


def _page_or_name(catalogue: Catalogue, name: str) -> str:
    pages = catalogue.named(name, [], anywhere=True)
    return pages[0].id if len(pages) == 1 else name


def _seeds(
    graph: "Graph[str]", extent: Extent, names: Sequence[str], hits: Sequence[Record]
) -> list[str]:
    seeds = [node_named(graph, name) for name in names]
    if None in seeds:
        raise NotFound("The graph has no record or entity of that name. Try it as a query.")
    seeds.append(node_named(graph, extent.query) if extent.query else None)
    return list(dict.fromkeys(n for n in (*seeds, *(hit.id for hit in hits)) if n and n in graph))


def _with_expansions(graph: "Graph[str]", nodes: list[str], expanded: Sequence[str]) -> list[str]:
    shown = dict.fromkeys(nodes)
    for node in filter(None, (node_named(graph, name) for name in expanded)):
        hidden = [other for other in choosing.near(graph, [node], 1) if other not in shown]
        shown |= dict.fromkeys(hidden[:_OPENED_AT_ONCE])
    return list(shown)
