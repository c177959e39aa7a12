"""The graph that users hold: a networkx graph that also knows its store."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx

from memkernel.graph import choosing, communities
from memkernel.graph.building import CODE, NAMES, add_edges, witnesses_of
from memkernel.graph.communities import Communities
from memkernel.graph.loading import Extent, node_named
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import Record
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Live,
    Passage,
    Shown,
    View,
    counted,
    excerpt,
)

if TYPE_CHECKING:
    import pandas as pd

    _Base = nx.MultiDiGraph[str]
else:
    _Base = nx.MultiDiGraph

_COMMUNITIES_SHOWN = 8
# Finding the communities of a larger graph would hold up its display.
_SUMMARISED_NODES = 3_000


@dataclass(frozen=True)
class Origin:
    """Where a graph came from, and what it may do there."""

    extent: Extent
    # How many records pass its filters.
    total: int
    seeds: Sequence[str]
    # The store's last change when it was read.
    change: int
    memory: Any
    write_page: communities.PageWriter
    write_file: Callable[[object, "MemoryGraph", bool], Any]
    plan_retire: Callable[[list[str]], Any]
    plan_forget: Callable[[list[str]], Any]


class Node(NamedTuple):
    id: str
    type: str
    kind: str
    text: str
    # Its centrality, or in a path the type of the edge that leads to it.
    note: float | str = ""
    witnesses: Sequence[str] = ()


class Nodes(Listing[Node]):
    frame_columns = Node._fields[:-1]

    def __init__(self, items: Iterable[Node], headline: str) -> None:
        super().__init__(items)
        self._headline = headline

    @property
    def ids(self) -> list[str]:
        """The records among them."""
        return [node.id for node in self if node.type not in NAMES]

    def _row(self, item: Node) -> dict[str, Any]:
        return dict(zip(self.frame_columns, item, strict=False))

    def view(self) -> View:
        rows: Cells = [
            [
                "" if node.type in NAMES else node.id,
                f"{node.note:.3f}" if isinstance(node.note, float) else node.note,
                Passage(excerpt(node.text), detail=node.kind),
            ]
            for node in self[:ROWS_SHOWN]
        ]
        witnesses = [own for node in self[:ROWS_SHOWN] for own in node.witnesses]
        return View(self._headline, ["", "", ""], rows, self._cut_note(), witnesses=witnesses)


class Selection(Nodes):
    """The nodes that are selected in a graph's widget."""

    def __init__(self, items: Iterable[Node], origin: Origin) -> None:
        items = list(items)
        super().__init__(items, f"{counted(len(items), 'node')} selected")
        self._origin = origin

    def plan_retire(self) -> Any:
        return self._origin.plan_retire(self._records())

    def plan_forget(self) -> Any:
        return self._origin.plan_forget(self._records())

    def _records(self) -> list[str]:
        if not self.ids:
            raise BadInput(
                "No record is selected. Click one in the graph, or shift-drag over some."
            )
        return self.ids


class MemoryGraph(Shown, _Base):
    """Records by their ids and entities by their names. An edge's key is its type."""

    origin: Origin | None = None
    # Set by the graph's widget, which may show nodes that have been added since.
    selected: Sequence[Node] = ()

    @property
    def ids(self) -> list[str]:
        """The records among its nodes."""
        return [node for node, data in self.nodes(data=True) if data["type"] not in NAMES]

    @property
    def live(self) -> Live | None:
        return Live("Graph", self, {}) if self.origin else None

    @property
    def left_out(self) -> int:
        """How many records pass its filters and are not in it."""
        return self.origin.total - len(self.ids) if self.origin else 0

    @property
    def selection(self) -> Selection:
        return Selection(self.selected, self._origin())

    @property
    def df(self) -> "pd.DataFrame":
        """A row for each node. `networkx.to_pandas_edgelist` gives the edges."""
        import pandas as pd

        return pd.DataFrame(self.data()["nodes"])

    def part(self, nodes: Iterable[str]) -> "MemoryGraph":
        return part_of(self, nodes, self.origin)

    def around(self, *nodes: str | Record, hops: int = 1) -> "MemoryGraph":
        """The neighbourhood of some records or entities."""
        seeds, hops = [self._named(node) for node in nodes], limits.checked_count(hops, "hops")
        origin = self.origin
        if origin:
            extent = replace(origin.extent, query=None, around=tuple(seeds), hops=hops)
            origin = replace(origin, extent=extent, seeds=seeds)
        return part_of(self, choosing.near(self, seeds, hops), origin)

    def path(self, start: str | Record, end: str | Record) -> Nodes:
        """The most telling way between two nodes: short, and through what few records share."""
        ends = self._named(start), self._named(end)
        try:
            _, way = nx.bidirectional_dijkstra(
                communities.undirected(self),
                *ends,
                weight=lambda a, b, tie: 2 - tie["weight"] ** 0.5,
            )
        except nx.NetworkXNoPath:
            return Nodes([], "Nothing connects them.")
        types = ["", *(next(iter(self[a].get(b) or self[b][a])) for a, b in pairwise(way))]
        steps = [self.describe(node, type_) for node, type_ in zip(way, types, strict=True)]
        return Nodes(steps, f"A path of {counted(len(way) - 1, 'edge')}")

    def central(self, k: int = 10, *, type: str | None = None) -> Nodes:
        """The nodes with the highest PageRank, of one `type` if that is given."""
        types = (*NAMES, "turn", "atom", "page", "commitment")
        wanted = types if type is None else [limits.checked_choice(type, "type", types)]
        ranks = nx.pagerank(communities.undirected(self))
        ranked = (
            n for n in sorted(ranks, key=lambda n: -ranks[n]) if self.nodes[n]["type"] in wanted
        )
        best = list(ranked)[: limits.checked_count(k, "k")]
        return Nodes(
            (self.describe(node, ranks[node]) for node in best), "Most central, by PageRank"
        )

    def communities(self) -> Communities:
        return communities.find(self, self.origin.write_page if self.origin else None)

    def drawn_communities(self) -> Communities:
        """Its text, its HTML and its widget share these. networkx drops them on a change."""
        # A view of a graph is not told of changes.
        kept = {} if nx.is_frozen(self) else vars(self)["__networkx_cache__"]
        if __name__ not in kept:
            kept[__name__] = self.communities()
        found: Communities = kept[__name__]
        return found

    def to_html(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Any:
        """Write a page that needs no server and makes no request."""
        return self._origin().write_file(path, self, overwrite)

    def describe(self, node: str, note: float | str = "") -> Node:
        data = self.nodes[node]
        text = data["label"] if data["type"] == "page" else data.get("text", node)
        return Node(node, data["type"], data["kind"], text, note, witnesses_of(self, [node]))

    def summary(self) -> str:
        records = len(self.ids)
        code = sum(data["type"] == CODE for _, data in self.nodes(data=True))
        entities = len(self) - records - code
        shown = counted(records + self.left_out, "record")
        if self.left_out:
            shown = f"{records:,} of {shown}"
        edges = counted(self.number_of_edges(), "edge")
        if code:
            edges = f"{counted(code, 'code node')}, {edges}"
        return f"{shown}, {entities:,} entit{'y' if entities == 1 else 'ies'}, {edges}"

    def data(self) -> dict[str, Any]:
        return {
            "nodes": [{"id": node, **data} for node, data in self.nodes(data=True)],
            "edges": [{"source": a, "target": b, **data} for a, b, data in self.edges(data=True)],
            "left_out": self.left_out,
        }

    def view(self) -> View:
        found = Communities([])
        if len(self) <= _SUMMARISED_NODES:
            found = self.drawn_communities()
        rows: Cells = [community.row() for community in found[:_COMMUNITIES_SHOWN]]
        more = len(found) - _COMMUNITIES_SHOWN
        notes = [f"And {more:,} smaller communities."] if more > 0 else []
        witnesses = found[:_COMMUNITIES_SHOWN].witnesses
        return View(str(self), ["", "community"], rows, notes, witnesses=witnesses)

    def __str__(self) -> str:
        return f"Graph of {self.summary()}"

    def _origin(self) -> Origin:
        if self.origin is None:
            raise BadInput(communities.NO_STORE)
        return self.origin

    def _named(self, given: str | Record) -> str:
        name = given.id if isinstance(given, Record) else limits.checked_text(given, "A node")
        if (node := node_named(self, name.strip())) is None:
            raise NotFound("The graph has no record or entity of that name. Check its spelling.")
        return node


def part_of(graph: _Base, nodes: Iterable[str], origin: Origin | None) -> MemoryGraph:
    kept = dict.fromkeys(nodes)
    part = MemoryGraph()
    part.add_nodes_from((node, graph.nodes[node]) for node in kept)
    edges = graph.out_edges(kept, keys=True, data=True)
    add_edges(part, ((a, b, type_, data["weight"]) for a, b, type_, data in edges if b in kept))
    part.origin = origin
    return part
