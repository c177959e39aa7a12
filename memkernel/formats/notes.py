"""Any folder of Markdown notes, with the conventions of basic-memory and Obsidian."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

from memkernel.formats.markdown import Bullet, note_in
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
from memkernel.model.commitments import commitment_details
from memkernel.model.errors import BadInput
from memkernel.model.links import LINKS_TO, WIKILINK, split_link, text_links
from memkernel.model.paths import PAGE_TYPES, page_path, page_type
from memkernel.model.records import KINDS
from memkernel.text.markdown import without_code

NAME = "markdown"
SUFFIXES = (".md", ".markdown")

_TASK = re.compile(r"\[([ xX/-])\]\s+(\S.*)")
_STATES = {"x": "done", "X": "done", "-": "cancelled"}
_TASK_DATE = re.compile(r"([📅✅❌])\ufe0f? {0,3}(\d{4}-\d\d-\d\d)")
# Not a checkbox, a timecode, a footnote, a callout or the text of a link.
_CATEGORY = re.compile(r"\[((?![\d:.,\s-]+\]|[\^!])[^\[\]()]{2,60})\]\s+(\S.*)")
_TAG = re.compile(r"(?<!\S)#(?!\d+\b|[0-9a-fA-F]{6}\b)([\w/-]+)")
_CONTEXT = re.compile(r"(?<=\s)\(([^()]+)\)$")
_BLOCK_ID = re.compile(r"\s\^[\w-]+$")
_RELATION = re.compile(rf"""("[^"]+"|'[^']+'|[\w-]+)\s+{WIKILINK.pattern}\s*(?:\([^()]*\))?""")
_EMBED = re.compile(r"!\[\[([^\[\]\n]{1,500})\]\]")
_ATTACHMENT = re.compile(r"\.(?!md$)[A-Za-z]\w{1,5}$")


def vault_of(file: Source) -> Path | None:
    """The Obsidian vault that holds a file."""
    return next((folder for folder in file.path.parents if (folder / ".obsidian").is_dir()), None)


def read(file: Source, reading: Reading) -> Iterator[Item]:
    if not file.opening.strip():
        yield Skip("empty file")
        return
    note = _Note(file, reading)
    yield from each(((b.line, b) for b in note.bullets), file.path, note.item)
    yield note.page()


class _Note:
    def __init__(self, file: Source, reading: Reading) -> None:
        self._file, self._reading, self._note = file, reading, note_in(file)
        self.bullets = list(self._note.bullets())
        self._top = vault_of(file) or (file.root if file.root != file.path else file.path.parent)
        self._title = self._note.label("title") or file.path.stem
        self._record = Unnamed()
        self._links: list[list[str]] = []
        self._shared: dict[str, Any] = {
            "at": self._time("modified") or self._time("created") or file.modified,
            "scope": f"notes:{file.at(self._top).location.name}",
            "file": file.path,
            "title": self._title,
        }

    def _time(self, name: str) -> datetime | None:
        """A person wrote it, in their own zone. One that is unclear just stays in `extra`."""
        with suppress(ValueError):
            written = datetime.fromisoformat(self._note.label(name) or "")
            return self._reading.clock.instant(written, name)
        return None

    def page(self) -> Item:
        note, file = self._note, self._file
        name = file.path.relative_to(self._top).with_suffix("").as_posix()
        path = page_path(name)
        # A link may also name the note by its file or its permalink.
        others = [n for n in (file.path.stem, note.label("permalink")) if n and n != self._title]
        aliases = list(dict.fromkeys([*note.labels("aliases"), *(n for n in others if n != path)]))
        embedded = (split_link(inner)[0] for inner in _EMBED.findall(without_code(note.body)))
        untyped = [*(link.target for link in text_links(note.header)), *embedded]
        links = [[n, LINKS_TO] for n in dict.fromkeys(untyped) if n and not _ATTACHMENT.search(n)]
        type_ = (note.label("type") or "").lower()
        return imported(
            NAME,
            str(file.location),
            name,
            part="page",
            type="page",
            text=note.body.strip() or f"# {self._title}",
            key=path,
            kind=type_ if type_ in PAGE_TYPES else page_type(path),
            tags=[tag.removeprefix("#") for tag in note.labels("tags")],
            line=1,
            details=rest({"aliases": aliases, "links": [*self._links, *links]}),
            extra=rest(note.fields, "title", "tags", "aliases"),
            **self._shared,
        )

    def item(self, line: int | None, bullet: Bullet) -> Iterator[Item]:
        text = _BLOCK_ID.sub("", bullet.lead).strip()
        if task := _TASK.fullmatch(text):
            fields = self._commitment(task[1], task[2])
        elif relation := _RELATION.fullmatch(text):
            if target := split_link(relation[2])[0]:
                self._links.append([target, relation[1].strip("\"'")])
            return
        elif observed := _CATEGORY.fullmatch(text):
            fields = _observation(observed[2], category := observed[1].strip())
            if not fields["kind"]:
                # "[expertise] Lisp" says little without its category.
                fields["title"] = f"{self._title} / {category}"
        elif _TAG.search(without_code(text)):
            fields = _observation(text, None)
        else:
            return
        if fields["text"].strip():
            yield self._record(NAME, str(self._file.location), line=line, **self._shared | fields)

    def _commitment(self, mark: str, text: str) -> dict[str, Any]:
        try:
            days = {sign: date.fromisoformat(day) for sign, day in _TASK_DATE.findall(text)}
        except ValueError:
            raise BadInput("a task has a date that does not exist.") from None
        closed = days.get("✅") or days.get("❌")
        details = commitment_details(
            due=days.get("📅"),
            state=_STATES.get(mark, "open"),
            closed_at=self._reading.clock.instant(closed, "A task's date") if closed else None,
        )
        what = " ".join(_TASK_DATE.sub("", text).split())
        return {"type": "commitment", "text": what, "details": details}


def _observation(text: str, category: str | None) -> dict[str, Any]:
    tags = _TAG.findall(without_code(text))
    context = _CONTEXT.search(text)
    words = text[: context.start() if context else None].split()
    # A tag within the sentence is one of its words.
    while words and _TAG.fullmatch(words[-1]):
        words.pop()
    return {
        "type": "atom",
        "text": " ".join(words),
        "kind": category.lower() if category and category.lower() in KINDS else None,
        "why": context and context[1],
        "tags": tags,
        "extra": rest({"category": category}),
    }


def is_markdown(file: Source) -> bool:
    return file.path.suffix.lower() in SUFFIXES


READER = Reader(name=NAME, suffixes=SUFFIXES, recognises=is_markdown, read=read, generic=True)
