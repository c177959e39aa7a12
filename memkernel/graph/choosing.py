"""Which part of a graph to show."""

from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

import networkx as nx

from memkernel.graph.building import CODE, ENTITY
from memkernel.graph.entities import BROAD

_TYPES_FIRST = ("page", "commitment", "atom", CODE, "turn")
_FEWEST_IN_A_HUB = 30
_HUB_SHARE = 0.15

Graph = nx.MultiDiGraph


def neighbours(graph: "Graph[str]", node: str) -> list[str]:
    return list(dict.fromkeys([*graph.succ[node], *graph.pred[node]]))


def is_hub(graph: "Graph[str]", node: str) -> bool:
    """So many records touch it that a way through it means little."""
    return len(graph.pred[node]) > max(_FEWEST_IN_A_HUB, _HUB_SHARE * len(graph))


def _in_turn(queues: Iterable[Iterable[str]]) -> Iterator[str]:
    return (node for round_ in zip_longest(*queues) for node in round_ if node is not None)


def _best_first(graph: "Graph[str]", nodes: Iterable[str]) -> list[str]:
    def rank(node: str) -> tuple[int, float]:
        data = graph.nodes[node]
        if data["type"] == ENTITY:
            return -1, -len(graph.pred[node])
        return _TYPES_FIRST.index(data["type"]), -data["at"].timestamp()

    return sorted(nodes, key=rank)


def near(graph: "Graph[str]", seeds: Iterable[str], hops: int) -> list[str]:
    """The nodes within so many edges, nearest first. Only a seed is passed through as a hub."""
    found = dict.fromkeys(seeds)
    frontier = list(found)
    for hop in range(hops):
        open_ = [node for node in frontier if hop == 0 or not is_hub(graph, node)]
        reached = _in_turn(_best_first(graph, neighbours(graph, node)) for node in open_)
        if not (frontier := [node for node in dict.fromkeys(reached) if node not in found]):
            break
        found |= dict.fromkeys(frontier)
    return list(found)


def overview(graph: "Graph[str]", limit: int) -> list[str]:
    """The best-connected entities and pages, with a few records of each."""
    if len(graph) <= limit:
        return list(graph)
    kinds = [(node, data["type"]) for node, data in graph.nodes(data=True)]
    centres = [
        node
        for node, type_ in kinds
        if type_ in ("page", CODE) or (type_ == ENTITY and len(graph.pred[node]) > 1)
    ]
    centres.sort(key=lambda n: (graph.nodes[n]["kind"] in BROAD, -len(graph.pred[n])))
    chosen = dict.fromkeys(centres[: limit // 5])

    def members(centre: str) -> list[str]:
        # A record that ties two of the centres together shows more than one that hangs from one.
        ranked = _best_first(graph, graph.pred[centre])
        return sorted(ranked, key=lambda record: sum(n in chosen for n in graph.succ[record]) < 2)

    queues = [members(centre) for centre in chosen]
    records = _best_first(graph, (node for node, type_ in kinds if type_ != ENTITY))
    return list(islice(dict.fromkeys([*chosen, *_in_turn(queues), *records]), limit))
