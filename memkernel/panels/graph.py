"""Drawing the graph."""

from collections import deque
from dataclasses import replace

from memkernel.front import Memory
from memkernel.graph.communities import NO_STORE
from memkernel.graph.network import MemoryGraph
from memkernel.model.errors import BadInput
from memkernel.model.scopes import short_scope
from memkernel.model.views import printable
from memkernel.panels.panel import Json, offered
from memkernel.panels.records import RecordPanel

NODES = 300
MOST_NODES = 3_000
_EDGES_PER_NODE = 5
_DRAWINGS_KEPT = 4


class GraphPanel(RecordPanel):
    def __init__(self, graph: MemoryGraph) -> None:
        if graph.origin is None:
            raise BadInput(NO_STORE)
        super().__init__(graph.origin.memory)
        self._graph, self._extent = graph, graph.origin.extent
        # The latest few, since each view of the widget may show another.
        self._drawn: deque[MemoryGraph] = deque(maxlen=_DRAWINGS_KEPT)

    def erased(self) -> None:
        self._drawn.clear()
        self._graph.selected = ()

    @offered
    def draw(self, query: str, expanded: list[str]) -> Json:
        extent = replace(self._extent, query=query, around=()) if query else self._extent
        extent = replace(
            extent, limit=min(extent.limit or NODES, MOST_NODES), expanded=tuple(expanded)
        )
        graph = self._graph if self._is_current(extent) else self.memory._graph(extent)
        self._drawn.appendleft(graph)
        groups = graph.drawn_communities()
        group_of = {node: g.number for g in groups for node in (*g.entities, *g.ids)}
        place = {node: n for n, node in enumerate(graph)}
        ties = sorted(graph.edges(data=True), key=lambda edge: -edge[2]["weight"])
        drawn = ties[: _EDGES_PER_NODE * max(len(graph), NODES)]
        seeds = set(graph.origin.seeds if graph.origin else ())
        return {
            "nodes": [
                {
                    "id": node,
                    "type": data["type"],
                    "kind": data["kind"],
                    "label": printable(data["label"]),
                    "at": data["at"].timestamp() * 1000,
                    "scope": printable(short_scope(data.get("scope", ""))),
                    "place": printable(data.get("place", "")),
                    "group": group_of.get(node, -1),
                    "seed": node in seeds,
                }
                for node, data in graph.nodes(data=True)
            ],
            "edges": [(place[a], place[b], data["type"], data["weight"]) for a, b, data in drawn],
            "groups": [printable(group.label) for group in groups],
            "summary": graph.summary(),
            "leftOut": {"records": graph.left_out, "edges": len(ties) - len(drawn)},
            "zone": str(self.access.clock.zone),
        }

    @offered
    def select(self, ids: list[str]) -> None:
        holder = {node: graph for graph in reversed(self._drawn) for node in ids if node in graph}
        self._graph.selected = [holder[node].describe(node) for node in ids if node in holder]

    @offered
    def scenario(self, ids: list[str]) -> str:
        for graph in list(self._drawn):
            for group in graph.drawn_communities():
                if {*group.entities, *group.ids} == set(ids):
                    return group.save().view().headline
        raise BadInput("The graph has changed. Choose the community again.")

    def _is_current(self, extent: object) -> bool:
        origin = self._graph.origin
        with self.access.store.read() as tx:
            return bool(origin and (origin.extent, origin.change) == (extent, tx.last_change))


class StoreGraphPanel(GraphPanel):
    """Of a whole store. Its graph is its own, and is in no notebook."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.graph(limit=NODES))

    def erased(self) -> None:
        super().erased()
        self._graph.clear()
