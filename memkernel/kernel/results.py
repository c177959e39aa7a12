"""Taking forgotten text out of the results that a kernel still holds."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import fields, is_dataclass
from typing import Any

from memkernel.curation.notebooks.cells import FORGOTTEN
from memkernel.model.records import Record
from memkernel.model.views import Listing, Shown
from memkernel.text.phrases import Matcher

_CONTENT = ("title", "key", "why", "quote", "speaker", "session", "source_id", "file")
# Our own words, and what is needed to go on using a result.
_KEPT = frozenset(("id", "type", "status", "kind", "code", "action", "outcome", "live", "origin"))


class _Scrubber:
    def __init__(self, matcher: Matcher, erased: Collection[Record]) -> None:
        self._matcher = matcher
        # Ids recur between stores, so a record is known by its time as well.
        self._erased = {(record.id, record.at) for record in erased}
        self._seen: set[int] = set()

    def is_erased(self, value: object) -> bool:
        return isinstance(value, Record) and (value.id, value.at) in self._erased

    def scrubbed(self, value: Any) -> Any:
        if isinstance(value, str):
            return (self._matcher.split(value)[0] or FORGOTTEN) if value else value
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(map(self.scrubbed, value))
        if type(value) is dict:
            return {self.scrubbed(name): self.scrubbed(item) for name, item in value.items()}
        if type(value).__module__.startswith("memkernel."):
            if isinstance(value, tuple):
                return type(value)(*map(self.scrubbed, value))
            # Anything else of ours leads to a store, not to a result.
            if isinstance(value, Shown) or type(value).__name__ in ("Item", "Match", "FileMatch"):
                self.scrub(value)
        return value

    def scrub(self, result: Any) -> None:
        if id(result) in self._seen:
            return
        self._seen.add(id(result))
        if self.is_erased(result):
            result.text, result.tags, result.extra, result.details = FORGOTTEN, (), {}, {}
            for name in _CONTENT:
                setattr(result, name, None)
        if isinstance(result, Listing):
            result._items = [item for item in result if not self.is_erased(item)]
        names = [f.name for f in fields(result)] if is_dataclass(result) else list(vars(result))
        for name in set(names) - _KEPT:
            object.__setattr__(result, name, self.scrubbed(getattr(result, name)))

    def scrub_graph(self, graph: Any) -> None:
        graph.selected = ()
        for node, data in list(graph.nodes(data=True)):
            erased = (node, data.get("at")) in self._erased
            if erased or (data.get("type") == "entity" and self._matcher.found_in(node)):
                graph.remove_node(node)
            else:
                data.update(
                    {name: self.scrubbed(data[name]) for name in ("label", "text") if name in data}
                )
        lone = [n for n, data in graph.nodes(data=True) if data.get("type") == "entity"]
        graph.remove_nodes_from([node for node in lone if not graph.degree(node)])


def scrub_results(objects: Iterable[object], matcher: Matcher, erased: Collection[Record]) -> None:
    scrubber = _Scrubber(matcher, erased)
    network = sys.modules.get("memkernel.graph.network")
    # Not isinstance, which would run other libraries' lazy proxies.
    for result in [value for value in objects if Shown in type(value).__mro__]:
        if network and isinstance(result, network.MemoryGraph):
            scrubber.scrub_graph(result)
        else:
            scrubber.scrub(result)
