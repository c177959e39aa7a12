"""Claude Code's auto-memory: an index, MEMORY.md, and a file for each topic."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from memkernel.formats import claude_code
from memkernel.formats.markdown import Bullet, Note, note_in
from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Skip,
    Source,
    Unnamed,
    each,
    imported,
    rest,
)
from memkernel.formats.sources import is_plain
from memkernel.model.paths import page_path

NAME = "claude-memory"

_INDEX = "MEMORY.md"
_KINDS = {"user": "preference", "feedback": "preference"}
_WHY = re.compile(r"^\*\*Why(?::\*\*|\*\*:) *(.+(?:\n(?!\*\*).+)*)\n?", re.MULTILINE)
_FILE_LINK = re.compile(r"\[[^\[\]\n]{0,500}\]\(<?([^():<>\n]{1,500}\.md)>?\)")


def recognises(file: Source) -> bool:
    path, folder = file.path, file.path.parent
    if path.suffix.lower() != ".md":
        return False
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        return True
    # The folder can be moved, and is then known by its index.
    index = file.at(folder / _INDEX)
    return is_plain(index.path) and (
        folder.name == "memory" or (folder.name.endswith("memory") and "](" in index.opening)
    )


def _scope(file: Source, reading: Reading) -> str:
    """The folder's own name has lost the slashes, so a transcript beside it gives the project."""
    above = file.path.parent.parent
    if above.name == ".claude":
        return reading.project_of(str(file.at(above.parent).location))
    for path in filter(is_plain, sorted(above.glob("*.jsonl"))):
        if folder := claude_code.starting_folder(file.at(path)):
            return reading.project_of(folder)
    return f"{claude_code.NAME}:{file.at(above).location.name}"


def read(file: Source, reading: Reading) -> Iterator[Item]:
    note = note_in(file)
    shared: dict[str, Any] = {
        "scope": _scope(file, reading),
        "file": file.path,
        "at": file.modified,
    }
    # This stays the same when the transcripts that gave the scope have been cleared out.
    folder = file.location.parent
    namespace = folder.parent.name if folder.parent.parent.name == "projects" else str(folder)
    if file.path.name == _INDEX:
        yield from _index(file, note, namespace, shared)
    elif not (note.body.strip() or note.label("description")):
        yield Skip("no text")
    elif note.fields:
        yield _topic(file, reading, note, namespace, shared)
    else:
        yield _page(file, note, namespace, shared)


def _page(file: Source, note: Note, namespace: str, shared: dict[str, Any]) -> Item:
    stem = file.path.stem
    fields: dict[str, Any] = {
        "title": note.heading or stem,
        "key": page_path(stem),
        "kind": "topic",
        "line": 1,
    }
    return imported(
        NAME,
        namespace,
        file.path.name,
        part="page",
        type="page",
        text=note.body,
        **fields,
        **shared,
    )


def _topic(
    file: Source, reading: Reading, note: Note, namespace: str, shared: dict[str, Any]
) -> Item:
    nested = note.fields.get("metadata")
    fields = rest(note.fields, "metadata") | (nested if isinstance(nested, dict) else {})
    shared["at"] = reading.time(fields.get("modified"), default=file.modified)
    why = _WHY.search(note.body)
    text = _WHY.sub("", note.body, count=1).strip()
    return imported(
        NAME,
        namespace,
        file.path.name,
        type="atom",
        kind=_KINDS.get(str(fields.get("type"))),
        text=text or note.label("description") or note.body,
        title=note.label("name"),
        why=why and why[1],
        session=fields.get("originSessionId"),
        stated_by="agent",
        line=1,
        extra=rest(fields, "name", "originSessionId", "modified"),
        **shared,
    )


def _index(file: Source, note: Note, namespace: str, shared: dict[str, Any]) -> Iterator[Item]:
    record = Unnamed()

    def entry(line: int | None, bullet: Bullet) -> Iterator[Item]:
        if _FILE_LINK.match(bullet.lead):
            for name in _FILE_LINK.findall(bullet.lead):
                there = os.path.lexists(file.path.parent / unquote(name))
                yield Skip("index entry" if there else "index entry for a missing file")
        else:
            yield record(NAME, namespace, type="atom", text=bullet.text, line=line, **shared)

    bullets = ((bullet.line, bullet) for bullet in note.bullets() if not bullet.nested)
    yield from each(bullets, file.path, entry)
    blocks = {token.tag for token in note.tokens if token.level == 0}
    if blocks & {"p", "code"}:
        # Some agents keep their notes in the index itself.
        yield _page(file, note, namespace, shared)


READER = Reader(name=NAME, suffixes=(".md",), recognises=recognises, read=read)
