"""The graph."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput, NotFound
from memkernel.model.views import Shown
from memkernel.verbs.exporting import OVERWRITE
from memkernel.verbs.spec import FILTERS, Option, Verb, numbered, whole_number

if TYPE_CHECKING:
    from memkernel.front import Memory
    from memkernel.graph.network import MemoryGraph

_NODES = 300
_MANY, _NEAR_NODES = 5_000, (300, 1_500)
_EXTENT = (
    Option("around", "Only near this record, page or entity.", "NAME", many=True),
    Option("hops", "How many edges away to go. Default: 2.", "N"),
    Option("limit", f"The most nodes. Default: {_NODES} to draw, and all to analyse.", "N"),
    Option("code", "Also the project's files and definitions, which it indexes."),
    Option("no-code", "Not even the code that atoms mention."),
    *FILTERS,
)


def _graph(memory: Memory, query: str = "", **options: Any) -> MemoryGraph:
    if options.pop("no_code", False):
        if options.get("code"):
            raise BadInput("Give --code or --no-code, not both.")
        options["code"] = False
    return memory.graph(query.strip() or None, **numbered(options, "hops", "limit"))


def _draw(memory: Memory, query: str, **options: Any) -> MemoryGraph:
    return _graph(memory, query, **{"limit": _NODES} | options)


def _path(memory: Memory, start: str, to: str = "", **options: Any) -> Shown:
    if not to:
        raise BadInput("path needs --to, as in: path Ines --to Norvik")
    if not options.keys() & {"around", "limit"} and sum(memory.status().types.values()) > _MANY:
        # Reading all of so large a store takes seconds, and most ways lie close to their ends.
        for limit in _NEAR_NODES:
            with suppress(NotFound):
                near = _graph(memory, around=[start, to], limit=limit, **options)
                if way := near.path(start, to):
                    return way
    return _graph(memory, **options).path(start, to)


def _central(memory: Memory, _: str, k: object = 10, **options: Any) -> Shown:
    return _graph(memory, **options).central(whole_number(k, "-k"))


def _scenario(memory: Memory, number: str, title: str | None = None, **options: Any) -> Shown:
    found, wanted = _graph(memory, **options).communities(), whole_number(number, "The community")
    if wanted >= len(found):
        raise BadInput("There is no community of that number. `graph communities` lists them.")
    page: Shown = found[wanted].save(title)
    return page


def _export(
    memory: Memory, path: str, query: str = "", overwrite: bool = False, **options: Any
) -> Shown:
    written: Shown = _draw(memory, query, **options).to_html(path, overwrite=overwrite)
    return written


VERBS = (
    Verb("graph", "Draw records and the entities that tie them.", "[QUERY]", _draw, _EXTENT),
    Verb(
        "graph communities",
        "List the groups that the records fall into.",
        "",
        lambda memory, _, **options: _graph(memory, **options).communities(),
        _EXTENT,
    ),
    Verb(
        "graph central",
        "List the most central nodes.",
        "",
        _central,
        (Option("k", "How many. Default: 10.", "N"), *_EXTENT),
    ),
    Verb(
        "graph path",
        "Find the way from one record or entity to another.",
        "NAME",
        _path,
        (Option("to", "Where it ends.", "NAME"), *_EXTENT),
    ),
    Verb(
        "graph scenario",
        "Save a community as a page that cites its atoms.",
        "NUMBER",
        _scenario,
        (Option("title", "Default: Scenario from, and its first atom's id.", "TEXT"), *_EXTENT),
    ),
    Verb(
        "graph export",
        "Write the graph as one HTML file.",
        "PATH",
        _export,
        (Option("query", "Only near this query's hits.", "TEXT"), OVERWRITE, *_EXTENT),
    ),
)
