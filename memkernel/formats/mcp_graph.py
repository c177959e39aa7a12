"""The MCP reference server's knowledge graph: entities and relations, one a line."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Relation,
    Skip,
    Source,
    Unnamed,
    each,
    imported,
    objects_in,
    rest,
    segment,
)
from memkernel.formats.sources import lined
from memkernel.memory.intake import numbered_path
from memkernel.model.paths import PAGE_TYPES

NAME = "mcp-memory"

Json = dict[str, Any]
Numbered = list[tuple[int | None, Json]]

_ENTITY = ("name", "entityType", "observations")
_RELATION = ("from", "to", "relationType")
_WORDS = ("content", "text")
_NPX = ".npm/_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"


def _has(row: Json, fields: Iterable[str]) -> bool:
    return all(name in row for name in fields)


def _listed(document: Any) -> list[Json]:
    """The rows of a graph that was saved as one array, or as read_graph returns it."""
    if not isinstance(document, dict):
        return objects_in(document)
    return [row for name in ("entities", "relations") for row in objects_in(document.get(name))]


def recognises(file: Source) -> bool:
    rows = _listed(file.preview) or file.first_rows
    return any(_has(row, _ENTITY) or _has(row, _RELATION) for row in rows)


def read(file: Source, reading: Reading) -> Iterator[Item]:
    rows: Iterable[tuple[int | None, Any]] = file.rows()
    if _listed(file.preview):
        rows = lined(_listed(file.located()))
    graph = _Graph(file)
    yield from each(rows, file.path, graph.sort)
    yield from each(graph.relations, file.path, graph.link)
    yield from each(graph.entities, file.path, graph.entity)


class _Graph:
    def __init__(self, file: Source) -> None:
        self._file, self._record = file, Unnamed()
        self.entities: Numbered = []
        self.relations: Numbered = []
        self._paths: dict[str, str] = {}
        self._wanted: Counter[str] = Counter()
        self._links: dict[str, list[list[str]]] = defaultdict(list)

    def sort(self, line: int | None, row: Json) -> Iterable[Item]:
        # Compatible servers leave out the type.
        if _has(row, _RELATION):
            self.relations.append((line, row))
        elif _has(row, _ENTITY[:2]):
            if row["name"] not in self._paths:
                self._wanted[path := segment(row["name"])] += 1
                self._paths[row["name"]] = numbered_path(path, self._wanted[path])
            self.entities.append((line, row))
        else:
            return [Skip("neither an entity nor a relation")]
        return ()

    def _target(self, name: str) -> str:
        # Names are case-sensitive there and not here, so only a path tells such twins apart.
        return self._paths.get(name, name) if self._wanted[segment(name)] > 1 else name

    def link(self, line: int | None, row: Json) -> Iterable[Item]:
        start, end, type_ = (str(row[name]) for name in _RELATION)
        if start in self._paths:
            self._links[start].append([self._target(end), type_])
        elif end in self._paths:
            self._links[end].append([start, f"inverse of {type_}"])
        else:
            return [Skip("relation with no entity at either end")]
        return ()

    def entity(self, line: int | None, row: Json) -> Iterator[Item]:
        name, type_, file = row["name"], str(row["entityType"]), self._file
        # Nothing in a graph has an id, so only the file tells two graphs apart.
        namespace = f"{file.location}#{name}"
        shared: Json = {"at": file.modified, "scope": NAME, "file": file.path, "line": line}
        page = imported(
            NAME,
            namespace,
            name,
            type="page",
            text=f"# {name}\n\nType: {type_}",
            title=name,
            key=self._paths[name],
            kind=type_.lower() if type_.lower() in PAGE_TYPES else "topic",
            details=rest({"links": self._links.get(name)}),
            extra=rest(row, "type", "name", "observations"),
            **shared,
        )
        yield page
        observations = row.get("observations") or []

        def observed(line: int | None, observation: Any) -> Iterator[Item]:
            # Compatible servers keep an object, with fields of their own beside the words.
            fields = observation if isinstance(observation, dict) else {"content": observation}
            words = next((key for key in _WORDS if key in fields), "content")
            if not fields[words].strip():
                yield Skip("no text")
                return
            own: Json = {"text": fields[words], "title": name, "extra": rest(fields, words)}
            atom = self._record(NAME, namespace, type="atom", **own, **shared)
            # The server deletes an observation by its entity's name and its wording.
            atom.source_id = page.source_id
            yield atom
            yield Relation(atom.identity or b"", page.identity or b"", "part_of")

        listed = observations if isinstance(observations, list) else [observations]
        yield from each(((line, observation) for observation in listed), file.path, observed)


def _places(project: Path) -> list[Path]:
    named = os.environ.get("MEMORY_FILE_PATH")
    return [*([Path(named).expanduser()] if named else []), *Path.home().glob(_NPX)]


READER = Reader(
    name=NAME, suffixes=(".jsonl", ".json"), recognises=recognises, read=read, places=_places
)
