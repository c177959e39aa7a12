"""The project's code, as nodes of a graph of records."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import chain, islice

import networkx as nx

from memkernel.code import searching
from memkernel.code.facts import last_name
from memkernel.code.mentions import linked
from memkernel.code.resolving import Codebase
from memkernel.graph.building import CODE, ENTITY, add_edges
from memkernel.memory.access import Access
from memkernel.model.records import ID, Record
from memkernel.store.code_index import Symbol

_HITS = 10
_WEIGHTS = {"defines": 0.8, "extends": 0.6, "calls": 0.4, "imports": 0.3}

Graph = nx.MultiDiGraph


class CodeLayer:
    """It opens the index only once something in the graph calls for code."""

    def __init__(self, access: Access, open_code: Callable[[], Codebase]) -> None:
        self._access, self._open = access, open_code
        self._shown: dict[str, Symbol] = {}
        self._edges_from = cache(lambda symbol: self._code.edges_from(symbol))

    @cached_property
    def _code(self) -> Codebase:
        return self._open()

    def named(self, name: str) -> list[Symbol]:
        return [] if ID.fullmatch(name) else searching.named(self._code, name)[:_HITS]

    def found(self, query: str) -> list[Symbol]:
        return searching.search(self._code, query, _HITS)

    def size(self) -> int:
        return self._code.index.count()

    @staticmethod
    def clue(symbol: Symbol) -> str:
        """What any atom that mentions it has in its text."""
        return last_name(symbol.name) or symbol.path.rpartition("/")[2]

    def link(self, graph: "Graph[str]", records: Iterable[Record]) -> None:
        """Add what the atoms mention, in place of the entities that only spell its name."""
        for atom, mentions in searching.mentioning(self._access, records):
            for symbol in linked(self._code, mentions):
                self._add(graph, [symbol, self._code.file(symbol.path)])
                fitting = [own.name for own in mentions if own.fits(symbol)]
                for name in (*fitting, *(own.partition(".")[0] for own in fitting if symbol.name)):
                    if graph.has_edge(atom.id, name) and graph.nodes[name]["type"] == ENTITY:
                        graph.remove_edges_from([(atom.id, name)])
                        graph.remove_nodes_from([] if graph.degree(name) else [name])
                add_edges(graph, [(atom.id, symbol.id, "mentions", 1.0)])

    def linked_from(self, graph: "Graph[str]", nodes: Iterable[str]) -> list[Symbol]:
        return [self._shown[n] for node in nodes for n in graph.succ[node] if n in self._shown]

    def grow(self, graph: "Graph[str]", seeds: Sequence[Symbol], hops: int, most: int) -> None:
        found = dict.fromkeys(seeds)
        frontier = list(found)
        for _ in range(hops):
            before = len(found)
            for symbol in frontier:
                if len(found) < most:
                    found |= dict.fromkeys(edge.source for edge in self._code.edges_to(symbol))
                    found |= dict.fromkeys(edge.target for edge in self._edges_from(symbol))
            if not (frontier := list(found)[before:]):
                break
        self._add(graph, islice(found, max(most, len(seeds))))

    def overview(self, graph: "Graph[str]", besides: Iterable[str], room: int | None) -> list[str]:
        """The files that are most tied by imports, and while there is room their definitions."""
        code, taken = self._code, set(besides)
        ties = Counter(end for a in code.files for b in code.imports_from(a) for end in (a, b))
        paths = sorted(code.files, key=lambda path: -ties[path])
        defined = (
            own
            for are_variables in (False, True)
            for path in paths
            for own in code.symbols(path).values()
            if own.name and (own.kind == "variable") == are_variables
        )
        symbols = (own for own in chain(map(code.file, paths), defined) if own.id not in taken)
        self._add(graph, chosen := list(islice(symbols, room)))
        return [symbol.id for symbol in chosen]

    def tie(self, graph: "Graph[str]") -> None:
        """Add the edges among the code that is there."""
        for id_, symbol in self._shown.items():
            edges = (edge for edge in self._edges_from(symbol) if edge.target.id in self._shown)
            add_edges(graph, ((id_, e.target.id, e.type, _WEIGHTS[e.type]) for e in edges))
            # A method whose class is not shown hangs from its file.
            if symbol.path in self._shown and self._code.holder(symbol).id not in self._shown:
                add_edges(graph, [(symbol.path, id_, "defines", _WEIGHTS["defines"])])

    def _add(self, graph: "Graph[str]", symbols: Iterable[Symbol]) -> None:
        for symbol in symbols:
            self._shown[symbol.id] = symbol
            graph.add_node(
                symbol.id,
                type=CODE,
                kind=symbol.kind,
                label=symbol.name or _short(symbol.path),
                place=symbol.place,
                at=datetime.fromtimestamp(self._code.files[symbol.path].modified, UTC),
            )


def _short(path: str) -> str:
    parts = path.split("/")
    return "/".join(parts[-2:]) if parts[-1].startswith(("__init__.", "index.")) else parts[-1]
