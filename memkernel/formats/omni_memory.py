"""omni-memory: Markdown files of global, host and project memory, ledgers and project state."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import Any

from memkernel.formats.export.outline import unmarked
from memkernel.formats.markdown import Bullet, Note, note_in
from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Relation,
    Skip,
    Source,
    Unnamed,
    each,
    home,
    imported,
    rest,
    source_identity,
)
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.commitments import commitment_details
from memkernel.model.paths import page_path
from memkernel.model.scopes import GLOBAL

NAME = "omni-memory"

# Outside their usual folders, the files are known by their first heading.
_HEADING = re.compile(
    r"\s*# +(Global (?:Memory|Handoff)|Host Memory\b.*|Working Specification|Session Journal"
    r"|Milestone Archive|Project (?:Memory|Handoff|Charter|Decisions|Findings|Roadmap|Progress"
    r"|State Index))\s*$",
    re.MULTILINE,
)
_PROJECT_FOLDERS = ((".opencode", "project"), (".opencode", "memory"))
_KINDS = {
    "preference": "preference",
    "command": "procedure",
    **dict.fromkeys(("constraint", "convention", "pitfall", "lesson"), "constraint"),
}
_PROVENANCE = re.compile(r"Source: ?([^;\n]{1,500}); ?verified (\d{4}-\d\d-\d\d)\.?$", re.MULTILINE)
_ENTRY = re.compile(r"((?:DEC|FND|REQ)-\d+|M\d+) *[—–:-] *(.*)")
_STUB = re.compile(r"(DEC-\d+) *[—–:-] *superseded by (DEC-\d+)(?:, *(\d{4}-\d\d-\d\d))?")
_FIELD = re.compile(r"\**([A-Za-z][\w -]{0,40}?)\**:\**(?:\s+(.*))?", re.DOTALL)
_NOTHING = ("", "none", "none.", "n/a", "-", "tbd")
_DROPPED = ("rejected", "reversed", "deprecated", "withdrawn", "proposed")
_CHECKBOX = re.compile(r"\[([ xX])\]\s+")


def _global_tree() -> Path:
    return home("OPENCODE_CONFIG_DIR", "~/.config/opencode") / "memory"


def _tree(path: Path) -> Path | None:
    """The folder of project or global memory that holds a file."""
    ends = (*_PROJECT_FOLDERS, ("opencode", "memory"))
    moved = _global_tree()
    return next((f for f in path.parents[:3] if f.parts[-2:] in ends or f == moved), None)


def recognises(file: Source) -> bool:
    path = file.path
    if path.suffix.lower() != ".md":
        return False
    titled = _HEADING.match(file.opening.replace("\xa0", " "))
    is_named = path.stem.isupper() or path.parent.name in ("hosts", "sessions")
    # Claude Code's index is also called MEMORY.md, and agents give it the same heading.
    is_claudes = path.parent.name == "memory" and path.name == "MEMORY.md"
    return bool(_tree(path) or (titled and is_named and not is_claudes))


def read(file: Source, reading: Reading) -> Iterator[Item]:
    own = _File(file, reading)
    stem, place = file.path.stem.upper(), own.name.split("/")
    if "archive" in place or "sessions" in place:
        yield own.page()
    elif stem in ("GLOBAL", "MEMORY", "PROJECT") or own.scope.startswith("host:"):
        yield from own.each_bullet(own.atom)
        yield from own.prose()
    # A ledger that is kept in some other style is safer whole, as a page.
    elif stem in ("DECISIONS", "FINDINGS") and own.has_entries():
        yield from own.ledger()
        yield from own.prose()
    else:
        yield own.page()
        yield from own.each_bullet(own.next_action)


def _scope(file: Source, note: Note, reading: Reading) -> str:
    tree, heading = _tree(file.location), note.heading or ""
    if tree and tree.parts[-2:] in _PROJECT_FOLDERS:
        return reading.project_of(str(tree.parents[1]))
    if file.path.parent.name == "hosts" or heading.startswith("Host Memory"):
        return f"host:{file.path.stem}"
    if tree or heading.startswith("Global"):
        return GLOBAL
    folder = file.location.parent
    return reading.project_of(str(folder.parent if folder.name == "sessions" else folder))


def _is_placeholder(bullet: Bullet) -> bool:
    field = _FIELD.fullmatch(bullet.text)
    entry = _ENTRY.fullmatch(bullet.headings[-1]) if bullet.headings else None
    value = (field[2] or "") if field else bullet.text
    return value.lower() in _NOTHING or bool(entry and entry[2] == "Title")


class _File:
    def __init__(self, file: Source, reading: Reading) -> None:
        self._file, self._reading, self._note = file, reading, note_in(file)
        # A file may have been copied here from an export of ours.
        self._note.body = unmarked(self._note.body)
        self._bullets = [bullet for bullet in self._note.bullets() if not bullet.nested]
        self._record = Unnamed()
        self.scope = _scope(file, self._note, reading)
        path = file.path
        top = _tree(path) or path.parents[path.parent.name == "sessions"]
        self.name = path.relative_to(top).with_suffix("").as_posix()
        # The same in every clone of a project.
        self._namespace = f"{self.scope}/{self.name}"
        self._shared: dict[str, Any] = {"scope": self.scope, "file": path, "at": file.modified}

    def each_bullet(self, read: Callable[[int | None, Bullet], Iterable[Item]]) -> Iterator[Item]:
        return each(((bullet.line, bullet) for bullet in self._bullets), self._file.path, read)

    def _day(self, written: str | None) -> dict[str, Any]:
        """The shared fields, with this day as their time if it is one."""
        with suppress(ValueError):
            day = date.fromisoformat(written or "")
            return self._shared | {"at": self._reading.clock.instant(day, "A date")}
        return self._shared

    def atom(self, line: int | None, bullet: Bullet) -> Iterator[Item]:
        if _is_placeholder(bullet):
            yield Skip("placeholder")
            return
        heading = bullet.headings[-1] if bullet.headings else ""
        under = " ".join(bullet.headings).lower()
        text, told = bullet.text, _PROVENANCE.search(bullet.text)
        if told and told.start():
            text = text[: told.start()].rstrip() + text[told.end() :]
        yield self._record(
            NAME,
            self._namespace,
            type="atom",
            text=text,
            kind=next((kind for word, kind in _KINDS.items() if word in under), None),
            line=line,
            extra=rest(
                {"heading": heading, "source": told and told[1], "verified": told and told[2]}
            ),
            **self._day(told[2] if told else None),
        )

    def next_action(self, line: int | None, bullet: Bullet) -> Iterator[Item]:
        is_action = any("next actions" in heading.lower() for heading in bullet.headings)
        if is_action and not _is_placeholder(bullet):
            box = _CHECKBOX.match(bullet.text)
            state = "done" if box and box[1] != " " else "open"
            yield self._record(
                NAME,
                self._namespace,
                type="commitment",
                text=bullet.text[box.end() if box else 0 :],
                details=commitment_details(owner="agent", state=state),
                line=line,
                **self._shared,
            )

    def page(self) -> Item:
        if self._is_unfilled():
            return Skip("placeholder")
        is_journal = self.name.startswith("sessions/")
        name = f"journal/{self._file.path.stem}" if is_journal else self.name
        return imported(
            NAME,
            self._namespace,
            self.name,
            type="page",
            text=self._note.body,
            title=self._file.path.stem
            if is_journal
            else self._note.heading or self._file.path.stem,
            key=page_path(f"project/{name}"),
            kind="journal" if is_journal else "state",
            line=1,
            extra=self._note.fields,
            **self._shared,
        )

    def _is_unfilled(self) -> bool:
        """A template has headings, empty fields, and at most a paragraph about its purpose."""
        blocks = [t for t in self._note.tokens if t.level == 0 and t.nesting >= 0]
        prose = [
            n
            for n, t in enumerate(blocks)
            if t.tag not in ("ul", "ol") and t.type != "heading_open"
        ]
        is_outline = any(token.tag == "h2" for token in blocks[2:])
        only_preamble = not prose or (prose == [1] and is_outline and blocks[0].tag == "h1")
        return only_preamble and all(map(_is_placeholder, self._bullets))

    def prose(self) -> Iterator[Item]:
        """Count what the sections hold besides lists. Above them stands only the file's purpose."""
        sections = dropwhile(lambda token: token.tag not in ("h2", "h3"), self._note.tokens)
        for token in sections:
            if token.level == 0 and token.type in ("paragraph_open", "fence"):
                yield Skip("text outside a list")

    def has_entries(self) -> bool:
        return bool(self._entries()) or any(_STUB.match(bullet.lead) for bullet in self._bullets)

    def ledger(self) -> Iterator[Item]:
        entries = self._entries()
        # For each decision that was replaced: its successor, and the day.
        replaced: dict[str, tuple[str, str | None]] = {
            old: (id_, None)
            for id_, entry in entries.items()
            for old in re.findall(r"DEC-\d+", entry.get("supersedes", ""))
            if old != id_
        }
        for bullet in self._bullets:
            if (stub := _STUB.match(bullet.lead)) and stub[1] == stub[2]:
                yield Skip("placeholder")
            elif stub:
                replaced[stub[1]] = (stub[2], stub[3])
                # Once a decision is archived, its stub is all that is left of it.
                entries.setdefault(stub[1], {"decision": bullet.lead, "line": bullet.line})
            elif not (bullet.headings and _ENTRY.fullmatch(bullet.headings[-1])):
                yield from self.atom(bullet.line, bullet)
        for id_, entry in entries.items():
            yield self._entry(id_, entry, replaced.get(id_))
        for old, (new, _) in replaced.items():
            source, target = (source_identity(NAME, self._namespace, id_) for id_ in (new, old))
            yield Relation(source, target, SUPERSEDES)

    def _entries(self) -> dict[str, dict[str, Any]]:
        entries: dict[str, dict[str, Any]] = defaultdict(dict)
        tokens = self._note.tokens
        for before, token in pairwise(tokens):
            if before.type == "heading_open" and (named := _ENTRY.fullmatch(token.content)):
                line = self._note.first_line + (token.map or [0])[0]
                entries[named[1]] |= {"title": named[2], "line": line}
        for bullet in self._bullets:
            if bullet.headings and (named := _ENTRY.fullmatch(bullet.headings[-1])):
                field = _FIELD.fullmatch(bullet.text)
                name, value = (
                    (field[1].lower(), field[2] or "") if field else ("notes", bullet.text)
                )
                name = f"{name} field" if name in ("title", "line") else name
                entry = entries[named[1]]
                entry[name] = f"{entry.get(name, '')}\n{value}".strip()
        return dict(entries)

    def _entry(self, id_: str, entry: dict[str, Any], replacement: Any) -> Item:
        title, said = entry.get("title"), entry.get("status", "").lower()
        if title == "Title" or id_ == "DEC-000" or not (title or entry.get("decision")):
            return Skip("placeholder")
        is_decision = id_.startswith("DEC")
        if replacement or said.startswith("superseded"):
            status = "superseded"
        elif is_decision:
            status = "retired" if said.startswith(_DROPPED) else "current"
        else:
            status = "current" if said.startswith(("verified", "promoted")) else "retired"
        shared = self._day(replacement[1] if replacement else None)
        return imported(
            NAME,
            self._namespace,
            id_,
            type="atom",
            kind="decision" if is_decision else "fact",
            text=entry.get("decision") or entry["title"],
            title=title if entry.get("decision") else None,
            why=entry.get("rationale"),
            status=status,
            valid_until=shared["at"] if replacement and replacement[1] else None,
            line=entry["line"],
            extra=rest(entry, "title", "line", "decision", "rationale"),
            **shared,
        )


def _places(project: Path) -> list[Path]:
    return [_global_tree(), *(project.joinpath(*names) for names in _PROJECT_FOLDERS)]


READER = Reader(name=NAME, suffixes=(".md",), recognises=recognises, read=read, places=_places)
