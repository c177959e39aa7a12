"""Taking forgotten text out of the results that a kernel still holds."""

import sys
from collections.abc import Callable, Collection, Iterable
from copy import copy
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import filterfalse
from operator import is_
from types import FunctionType
from typing import Any

from memkernel.curation.notebooks.cells import FORGOTTEN
from memkernel.memory.access import Access
from memkernel.memory.wiki.results import Difference
from memkernel.model.records import CODED_DETAILS, ID, Record
from memkernel.model.views import Listing, Shown, witness
from memkernel.search.terms import query_terms
from memkernel.text.phrases import Matcher

_CONTENT = ("title", "key", "why", "quote", "speaker", "session", "source_id", "file")
# Fields and keys that hold our own words, or what is needed to go on using a result.
_KEPT = CODED_DETAILS | {
    *("type", "status", "kind", "code", "action", "by", "change", "mode", "parts", "cut"),
    *("at", "sealed", "hash", "digest", "spec", "rules", "verdicts", "widget", "origin"),
    "witnesses",
}


class _Scrubber:
    """A result is changed in place. Its parts may be shared with the library, so are copied."""

    def __init__(self, matcher: Matcher, erased: Collection[Record], phrases: list[str]) -> None:
        self._matcher = matcher
        # Ids recur between stores, so a record is known by its time as well.
        self._erased = {(record.id, record.at) for record in erased}
        self._witnesses = {witness(*own) for own in self._erased}
        self._terms = cache(lambda: {term for phrase in phrases for term in query_terms(phrase)})
        self._text = cache(self._cut)
        # By id. The original is held too, or its id could be given to another object.
        self._done: dict[int, tuple[Any, Any]] = {}

    def _is_erased(self, value: object) -> bool:
        return isinstance(value, Record) and (value.id, value.at) in self._erased

    def _is_drawn_from_erased(self, value: object) -> bool:
        """A community, a node of a graph, or what reflection made of a turn."""
        return not self._witnesses.isdisjoint(getattr(value, "witnesses", ()))

    def _cut(self, text: str) -> str | None:
        left, removed = self._matcher.split(text)
        return (left or FORGOTTEN) if removed and not ID.fullmatch(text) else None

    def scrubbed(self, value: Any) -> Any:
        """The value itself, if nothing in it has to be replaced."""
        kind = type(value)
        ours = kind.__module__.startswith("memkernel.")
        if kind is str:
            return self._text(value) or value
        if kind in (list, tuple, set, frozenset) or (ours and issubclass(kind, tuple)):
            names = getattr(kind, "_fields", None)
            items = list(map(self._field, names, value) if names else map(self.scrubbed, value))
            if all(map(is_, items, value)):
                return value
            return kind(*items) if names else kind(items)
        if issubclass(kind, dict):
            return self._mapping(value)
        # Anything else of ours leads to a store, not to a result.
        if ours and (issubclass(kind, Shown) or is_dataclass(kind)) and kind is not Access:
            return self._once(value, self._object)
        return value

    def _once(self, value: Any, scrub: Callable[[Any], Any]) -> Any:
        if id(value) not in self._done:
            self._done[id(value)] = value, value
            self._done[id(value)] = value, scrub(value)
        return self._done[id(value)][1]

    def _closure(self, function: FunctionType) -> FunctionType:
        """What a result keeps for later, such as a correction's words."""
        if str(function.__module__).startswith("memkernel."):
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            for name, cell in cells:
                cell.cell_contents = self._field(name, cell.cell_contents)
        return function

    def _mapping(self, old: dict[Any, Any]) -> dict[Any, Any]:
        pairs = [(n if n in _KEPT else self.scrubbed(n), self._field(n, v)) for n, v in old.items()]
        if all(n in old and old[n] is v for n, v in pairs):
            return old
        new = copy(old)
        new.clear()
        new.update(dict(pairs))
        return new

    def _field(self, name: object, value: Any) -> Any:
        if name in _KEPT:
            return value
        if name == "terms" and isinstance(value, list | tuple):  # A query, stemmed.
            return type(value)(term for term in value if term not in self._terms())
        if name == "plain" and isinstance(value, list):  # What a waiting forget searches for.
            return [phrase for phrase in value if not self._matcher.found_in(phrase)]
        return self.scrubbed(value)

    def _object(self, old: Any) -> Any:
        network = sys.modules.get("memkernel.graph.network")
        if network and isinstance(old, network.MemoryGraph):
            return self._graph(old)
        if self._is_erased(old):
            old.text, old.tags, old.extra, old.details = FORGOTTEN, (), {}, {}
            for name in _CONTENT:
                setattr(old, name, None)
        if isinstance(old, Listing):
            left = filterfalse(self._is_drawn_from_erased, old)
            old._items = [item for item in left if not self._is_erased(item)]
        elif self._is_drawn_from_erased(old):
            vars(old).update(getattr(old, "blanked", {"label": FORGOTTEN, "entities": []}))
        if isinstance(old, Difference):
            old.lines[:] = [line[0] + self.scrubbed(line[1:]) for line in old.lines]
            return old
        names = [*getattr(old, "__dict__", ())] or [field.name for field in fields(old)]
        new = old
        for name in names:
            held = getattr(old, name)
            if isinstance(old, Shown) and type(held) is FunctionType:
                self._once(held, self._closure)
            elif (value := self._field(name, held)) is not held:
                new = copy(old) if new is old and not isinstance(old, Shown) else new
                object.__setattr__(new, name, value)
        return new

    def _graph(self, graph: Any) -> Any:
        graph.selected = self.scrubbed(graph.selected)
        gone = []
        for node, data in graph.nodes(data=True):
            named = data.get("type") in ("entity", "code") and self._matcher.found_in(str(node))
            if named or (node, data.get("at")) in self._erased:
                gone.append(node)
            data.update(self._mapping(data))
        # A view cannot be changed. It follows its graph, which is scrubbed too.
        if not getattr(graph, "frozen", False):
            near = {other for node in gone for other in (*graph.pred[node], *graph.succ[node])}
            graph.remove_nodes_from(gone)
            entities = (n for n in near - {*gone} if graph.nodes[n].get("type") == "entity")
            graph.remove_nodes_from([node for node in entities if not graph.degree(node)])
            graph.selected = [node for node in graph.selected if node.id in graph]
        return graph


def scrub_results(
    objects: Iterable[object], matcher: Matcher, erased: Collection[Record], phrases: list[str]
) -> bool:
    """Whether all could be scrubbed. One that its holder has altered does not stop the rest."""
    scrubber, done = _Scrubber(matcher, erased, phrases), True
    # Not isinstance, which would run other libraries' lazy proxies.
    for result in [value for value in objects if Shown in type(value).__mro__]:
        try:
            scrubber.scrubbed(result)
        except Exception:
            done = False
    return done
