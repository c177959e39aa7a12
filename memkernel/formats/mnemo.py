"""Mnemo's journal: operations on a graph, replayed in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from memkernel.formats.reading import (
    Deleted,
    Item,
    Reader,
    Reading,
    Relation,
    Skip,
    Source,
    Votes,
    attempt,
    each,
    home,
    imported,
    namespace_identity,
    rest,
    segment,
    source_identity,
)
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.commitments import commitment_details
from memkernel.model.links import LINKS_TO
from memkernel.model.paths import page_type
from memkernel.model.records import Record
from memkernel.model.scopes import GLOBAL

NAME = "mnemo"

_FORGOTTEN = "(forgotten)"
_WORKING_LABELS = ("gap:", "lesson:", "skill candidate")
_WORKING_KEYS = ("signature", "occurrences", "path")
_EPISODE_SECTIONS = ("goal", "outcome", "done", "decisions", "open")
_EDGE_TYPES = {
    "PartOf": "part_of",
    "SuppliesContext": "supplies_context",
    "DerivedFrom": "derived_from",
    "Supersedes": SUPERSEDES,
    "ActivatedWith": "activated_with",
}


@dataclass
class _Fact:
    id: int
    key: str
    value: str
    at: datetime
    line: int | None
    successor: "_Fact | None" = None
    forgotten: bool = False


@dataclass
class _Node:
    id: int
    kind: str
    label: str
    at: datetime
    line: int | None
    area: str | None = None
    facts: dict[int, _Fact] = field(default_factory=dict)
    by_key: dict[str, list[_Fact]] = field(default_factory=dict)
    active: dict[str, list[_Fact]] = field(default_factory=dict)
    changed: datetime | None = None
    ups: int = 0
    downs: int = 0
    deleted: bool = False

    @property
    def values(self) -> dict[str, str]:
        return {f.key: f.value for f in self.facts.values() if not f.successor}

    def add(self, fact: _Fact) -> None:
        self.facts[fact.id], self.changed = fact, fact.at
        self.by_key.setdefault(fact.key, []).append(fact)
        self.active.setdefault(fact.key, []).append(fact)

    def supersede(self, old: int, new: _Fact) -> None:
        """It also replaces the other facts under the new key, and a forget reaches them all."""
        named = [self.facts[old]] if old in self.facts else []
        same_key, forgets = self.by_key.get(new.key, []), new.value == _FORGOTTEN
        active = self.active.pop(new.key, [])
        for fact in [*named, *(same_key if forgets else active)]:
            fact.successor = fact.successor or new
            fact.forgotten |= forgets
        if not forgets:
            self.add(new)


@dataclass
class _Edge:
    source: int
    target: int
    kind: str
    weight: float = 0.5
    ended: bool = False


def recognises(file: Source) -> bool:
    return any(row.keys() == {"CreateNode"} for row in file.first_rows)


class _Graph:
    def __init__(self, file: Source, reading: Reading) -> None:
        self._file, self._reading = file, reading
        self.nodes: dict[int, _Node] = {}
        self.edges: dict[int, _Edge] = {}

    def replay(self, line: int | None, row: dict[str, Any]) -> Iterable[Item]:
        ((name, op),) = row.items()
        at = self._reading.time(op.get("at"), default=self._file.modified)
        match name:
            case "CreateNode":
                self.nodes[op["id"]] = _Node(op["id"], op["kind"], op["label"].strip(), at, line)
            case "AddFact":
                fact = _Fact(op["fact_id"], op["key"].strip(), op["value"].strip(), at, line)
                self.nodes[op["node"]].add(fact)
            case "SupersedeFact":
                new = _Fact(
                    op["new_fact_id"], op["new_key"].strip(), op["new_value"].strip(), at, line
                )
                self.nodes[op["node"]].supersede(op["old_fact"], new)
            case "SetArea":
                self.nodes[op["node"]].area = op["area"]
            case "DeleteNode":
                self.nodes[op["node"]].deleted = True
            case "RecordUsefulness":
                self.nodes[op["node"]].ups += bool(op["useful"])
                self.nodes[op["node"]].downs += not op["useful"]
            case "Link":
                ends = self.nodes[op["src"]].id, self.nodes[op["dst"]].id
                self.edges[op["id"]] = _Edge(*ends, str(op["kind"]))
            case "Unlink":
                self.edges[op["edge"]].ended = True
            case "Reweight" | "RecordOutcome":
                edge = self.edges[op["edge"]]
                delta = op["delta"] if name == "Reweight" else 0.05 if op["success"] else -0.1
                edge.weight = round(min(1.0, max(0.0, edge.weight + delta)), 6)
            case _:
                known = name in ("CommitLog", "PushContext")
                return [Skip("Mnemo's own working notes" if known else "unknown operation")]
        return ()


class _Memories:
    """The records that the replayed graph stands for."""

    def __init__(self, file: Source, graph: _Graph) -> None:
        self._file, self._graph = file, graph
        # Every journal counts its ids from one, and the time of its first node tells it apart.
        self._journal = next((node.at.isoformat() for node in graph.nodes.values()), "")
        live = [
            edge
            for edge in graph.edges.values()
            if not (
                edge.ended or graph.nodes[edge.source].deleted or graph.nodes[edge.target].deleted
            )
        ]
        self._linked = {end for edge in live for end in (edge.source, edge.target)}
        self._projects = {
            edge.source: scope
            for edge in live
            if edge.kind == "PartOf" and (scope := _project(graph.nodes[edge.target]))
        }
        # For each node, the record at which its edges end.
        self._anchors: dict[int, bytes] = {}

    def __iter__(self) -> Iterator[Item]:
        for node in self._graph.nodes.values():
            yield from attempt(partial(self._of_node, node), self._file.path, node.line)
        for edge in self._graph.edges.values():
            source, target = (self._anchor(end) for end in (edge.source, edge.target))
            ended = edge.ended or not self._linked.issuperset((edge.source, edge.target))
            type_ = _EDGE_TYPES.get(edge.kind, LINKS_TO)
            yield Relation(source, target, type_, edge.weight, ended)

    def _namespace(self, node: int) -> str:
        return f"{self._journal}/{node}"

    def _anchor(self, node: int) -> bytes:
        own = source_identity(NAME, self._namespace(node), f"node {node}")
        return self._anchors.get(node, own)

    def _of_node(self, node: _Node) -> Iterator[Item]:
        if node.deleted:
            yield Deleted(namespace_identity(NAME, self._namespace(node.id)))
            return
        items: Iterable[Item]
        if node.label.startswith(_WORKING_LABELS):
            items = [Skip("Mnemo's own working notes")]
        elif node.label.startswith("task:"):
            items = self._episode(node)
        elif node.label.startswith("pain:"):
            items = [self._summed_up(node, "pitfall", node.label.removeprefix("pain:"))]
        elif node.label.startswith("skill "):
            items = [self._summed_up(node, "procedure", node.label.removeprefix("skill "))]
        else:
            items = self._facts(node)
        for item in items:
            yield item
            if isinstance(item, Record) and item.identity and (node.ups or node.downs):
                yield Votes(item.identity, node.ups, node.downs)

    def _record(self, node: _Node, source_id: str, **fields: Any) -> Record:
        general = GLOBAL if node.label == "user preferences" else NAME
        defaults: dict[str, Any] = {
            "at": node.changed or node.at,
            "line": node.line,
            "scope": _project(node) or self._projects.get(node.id, general),
            "extra": rest({"node_kind": node.kind, "area": node.area}),
            "file": self._file.path,
        }
        return imported(NAME, self._namespace(node.id), source_id, **defaults | fields)

    def _summed_up(self, node: _Node, kind: str, name: str) -> Record:
        told = [f"{k.capitalize()}: {v}" for k, v in node.values.items() if k not in _WORKING_KEYS]
        text = "\n".join([name.strip(), *told])
        return self._record(node, f"node {node.id}", type="atom", kind=kind, text=text)

    def _episode(self, node: _Node) -> Iterator[Item]:
        title, values = node.label.removeprefix("task:").strip(), node.values
        told = [f"## {k.capitalize()}\n\n{values[k]}" for k in _EPISODE_SECTIONS if values.get(k)]
        page = self._page(node, title, "journal", "\n\n".join([f"# {title}", *told]))
        page.extra = {**page.extra, **rest(values, *_EPISODE_SECTIONS, *_WORKING_KEYS)}
        yield page
        for task in dict.fromkeys(filter(None, map(str.strip, values.get("open", "").split("; ")))):
            details = commitment_details(owner="agent")
            yield self._record(
                node, f"node {node.id}", part=task, type="commitment", text=task, details=details
            )

    def _page(self, node: _Node, title: str, folder: str, text: str) -> Record:
        path = f"{folder}/{segment(title)}"
        fields = {"title": title, "key": path, "kind": page_type(path), "text": text}
        return self._record(node, f"node {node.id}", type="page", **fields)

    def _facts(self, node: _Node) -> Iterator[Item]:
        is_profile = bool(_project(node)) or node.label == "user preferences"
        if is_profile and node.id in self._linked:
            # Its edges belong to none of its facts, so they need a page to end at.
            title = node.label.removeprefix("project ")
            yield self._page(node, title, "projects" if _project(node) else "topics", f"# {title}")
        for fact in node.facts.values():
            identity = self._identity(node, fact)
            if fact.forgotten:
                yield Deleted(identity)
            elif fact.key in _WORKING_KEYS or not fact.value:
                yield Skip("Mnemo's own working notes")
            else:
                yield self._atom(node, fact, is_profile)
                if fact.successor:
                    yield Relation(self._identity(node, fact.successor), identity, SUPERSEDES)
                elif not is_profile:
                    self._anchors.setdefault(node.id, identity)

    def _identity(self, node: _Node, fact: _Fact) -> bytes:
        return source_identity(NAME, self._namespace(node.id), f"fact {fact.id}")

    def _atom(self, node: _Node, fact: _Fact, is_profile: bool) -> Record:
        # A key has one value for each node there, and one for each scope here.
        key = fact.key if is_profile else f"{node.label} / {fact.key}"
        return self._record(
            node,
            f"fact {fact.id}",
            type="atom",
            kind="preference" if node.label == "user preferences" else "fact",
            text=fact.value,
            key=None if fact.key == "summary" else key,
            at=fact.at,
            line=fact.line,
            status="superseded" if fact.successor else "current",
            valid_until=fact.successor and fact.successor.at,
        )


def _project(node: _Node) -> str | None:
    is_project = node.kind == "Entity" and node.label.startswith("project ")
    return f"project:{node.label.removeprefix('project ')}" if is_project else None


def read(file: Source, reading: Reading) -> Iterator[Item]:
    graph = _Graph(file, reading)
    yield from each(file.rows(), file.path, graph.replay)
    yield from _Memories(file, graph)


READER = Reader(
    name=NAME,
    suffixes=(".jsonl",),
    recognises=recognises,
    read=read,
    places=lambda project: [home("MNEMO_HOME", "~/.mnemo") / "memory" / "journal.jsonl"],
)
