"""Groups of records that are tied more to each other than to the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
from graspologic_native import leiden

from memkernel.graph.building import NAMES, witnesses_of
from memkernel.graph.entities import BROAD
from memkernel.memory.wiki.results import Page
from memkernel.model.errors import BadInput
from memkernel.model.scopes import GLOBAL
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, Shown, View, counted

_NAMES_IN_LABEL = 3
_NAMES_LISTED = 12
# A rounding error can pass for a gain, and move a node to and fro for ever.
_MOST_SWEEPS = 100

NO_STORE = "This graph is a copy that has no store. Use the one from mem.graph()."

PageWriter = Callable[..., Page]


@dataclass(frozen=True, repr=False)
class Community(Shown):
    number: int
    label: str
    # Most characteristic first.
    entities: list[str]
    ids: list[str]
    # Each atom's scope, by its id.
    atoms: dict[str, str]
    witnesses: list[str]
    _write: PageWriter | None = field(default=None, compare=False)

    def save(self, title: str | None = None, *, scope: str | None = None) -> Page:
        """Write a scenario page. It cites the atoms and copies none, so it follows them."""
        if self._write is None:
            raise BadInput(NO_STORE)
        if not self.atoms:
            raise BadInput("This community has no atoms for a page to cite. Choose another.")
        scopes = set(self.atoms.values()) - {GLOBAL} or {GLOBAL}
        if scope is None and len(scopes) > 1:
            raise BadInput("Its atoms are in several scopes. Give the scope for the page.")
        # The label is made of the atoms' words, and would outlive a forget of them.
        title = title or f"Scenario from {next(iter(self.atoms))}"
        cited = "\n".join(f"- [[{id_}]]" for id_ in self.atoms)
        return self._write(
            f"scenarios/{title.replace('/', ' ')[:60]}",
            f"## What is known\n\n{cited}",
            title=title,
            scope=scope or scopes.pop(),
        )

    def data(self) -> dict[str, Any]:
        names = ("number", "label", "entities", "ids")
        return {name: getattr(self, name) for name in names} | {"size": len(self.ids)}

    def row(self) -> list[Any]:
        others = ", ".join(self.entities[_NAMES_IN_LABEL:_NAMES_LISTED])
        detail = counted(len(self.ids), "record") + (f" · also {others}" if others else "")
        return [str(self.number), Passage(self.label, detail=detail)]

    def view(self) -> View:
        return View("", ["", ""], [self.row()], witnesses=self.witnesses)


class Communities(Listing[Community]):
    frame_columns = ("number", "label", "size", "entities", "ids")
    # How many records are tied to nothing.
    alone = 0

    @property
    def witnesses(self) -> list[str]:
        return [own for community in self[:ROWS_SHOWN] for own in community.witnesses]

    def _row(self, item: Community) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        rows: Cells = [community.row() for community in self[:ROWS_SHOWN]]
        headline = f"{len(self):,} communit{'y' if len(self) == 1 else 'ies'}"
        notes = self._cut_note()
        notes += [f"In none, being tied to nothing: {counted(self.alone, 'record')}."] * bool(
            self.alone
        )
        return View(headline, ["", ""], rows, notes, witnesses=self.witnesses)


def undirected(graph: "nx.MultiDiGraph[str]") -> "nx.Graph[str]":
    simple: nx.Graph[str] = nx.Graph()
    simple.add_nodes_from(graph)
    simple.add_weighted_edges_from(graph.edges(data="weight", default=1.0))
    return simple


def find(graph: "nx.MultiDiGraph[str]", write: PageWriter | None = None) -> Communities:
    """Largest first. A record that is tied to nothing is in none."""
    simple = undirected(graph)
    ties = [(a, b, tie["weight"]) for a, b, tie in simple.edges(data=True) if tie["weight"] > 0]
    if not ties:
        return Communities([])
    _, group_of = leiden(ties, seed=0, iterations=2, max_local_moving_iterations=_MOST_SWEEPS)
    groups = defaultdict(list)
    for node in filter(group_of.__contains__, simple):
        groups[group_of[node]].append(node)
    members = sorted((own for own in groups.values() if len(own) > 1), key=len, reverse=True)
    found = Communities(
        _community(graph, simple, number, own, write) for number, own in enumerate(members)
    )
    records = sum(data["type"] not in NAMES for _, data in graph.nodes(data=True))
    found.alone = records - sum(len(own.ids) for own in found)
    return found


def _community(
    graph: "nx.MultiDiGraph[str]",
    simple: "nx.Graph[str]",
    number: int,
    members: Iterable[str],
    write: PageWriter | None,
) -> Community:
    data = {node: graph.nodes[node] for node in members}

    def character(node: str) -> tuple[bool, float]:
        ties = simple[node]
        inside = sum(tie["weight"] for other, tie in ties.items() if other in data)
        everywhere = sum(tie["weight"] for tie in ties.values())
        return data[node]["kind"] in BROAD, -(inside**2) / everywhere

    named = sorted((n for n in data if data[n]["type"] in (*NAMES, "page")), key=character)
    labels = {data[node]["label"]: node for node in named or list(data)[:1]}
    entities = [node for node in named if data[node]["type"] in NAMES]
    shown = [*list(labels.values())[:_NAMES_IN_LABEL], *entities[:_NAMES_LISTED]]
    return Community(
        number,
        ", ".join(list(labels)[:_NAMES_IN_LABEL]),
        entities,
        [node for node in data if data[node]["type"] not in NAMES],
        {node: own["scope"] for node, own in data.items() if own["type"] == "atom"},
        witnesses_of(graph, shown),
        write,
    )
