"""The wiki."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.paths import PAGE_TYPES
from memkernel.model.views import Shown
from memkernel.verbs.spec import Option, Verb, numbered

if TYPE_CHECKING:
    from memkernel.front import Memory

_SCOPE = Option("scope", "The page's scope. Default: this git project, then global.", "SCOPE")
_TYPE = Option(
    "type", "The page's type. Default: what its folder implies.", "TYPE", choices=PAGE_TYPES
)
_REVISION = Option("revision", "Fail if the page has changed since this revision.", "N")


def _show(memory: Memory, name: str, **options: Any) -> Shown:
    if not name.strip():
        return memory.wiki(**options)
    if "type" in options:
        raise BadInput("--type narrows the list of pages. Drop it, or drop the name.")
    return memory.page(name, **options)


def _write(memory: Memory, name: str, text: str | None = None, **options: Any) -> Shown:
    for many, one in (("aliases", "alias"), ("tags", "tag")):
        options[many] = list(options.pop(one)) if one in options else None
    return memory.wiki.write(name, text, **numbered(options, "revision"))


def _section(memory: Memory, name: str, heading: str = "", text: str = "", **options: Any) -> Shown:
    if not (heading and text):
        raise BadInput("section needs --heading, and a text: a cell's body, or --text.")
    return memory.wiki.section(name, heading, text, **numbered(options, "revision"))


def _move(memory: Memory, name: str, to: str = "", **options: Any) -> Shown:
    if not to:
        raise BadInput("move needs --to, as in: move Ines --to people/ines")
    return memory.wiki.move(name, to, **options)


_TEXT = Option("text", "The Markdown. In a cell magic, the cell's body.", "TEXT", body=True)

VERBS = (
    Verb("wiki", "Browse the wiki, or read a page.", "[PAGE]", _show, (_TYPE, _SCOPE)),
    Verb(
        "wiki read",
        "Read a page.",
        "PAGE",
        lambda memory, name, **options: memory.page(name, **options),
        (_SCOPE,),
    ),
    Verb(
        "wiki write",
        "Create a page, from its template if no text is given, or replace its text.",
        "PAGE",
        _write,
        (
            _TEXT,
            Option("title", "Default: from its name.", "TEXT"),
            _TYPE,
            Option("alias", "Another name for it. Repeat the option for more.", "NAME", many=True),
            Option("tag", "A tag. Repeat the option for more.", "TAG", many=True),
            _SCOPE,
            _REVISION,
        ),
    ),
    Verb(
        "wiki section",
        "Replace or add to one section of a page.",
        "PAGE",
        _section,
        (
            Option("heading", "The section's heading, or how it starts.", "TEXT"),
            _TEXT,
            Option("append", "Add to the section."),
            _SCOPE,
            _REVISION,
        ),
    ),
    Verb(
        "wiki move",
        "Give a page another path.",
        "PAGE",
        _move,
        (Option("to", "The new path.", "NAME"), _SCOPE),
    ),
    Verb(
        "wiki backlinks",
        "List what links to a page, or cites an atom.",
        "PAGE",
        lambda memory, name, **options: memory.wiki.backlinks(name, **options),
        (_SCOPE,),
    ),
    Verb(
        "wiki history",
        "List a page's revisions.",
        "PAGE",
        lambda memory, name, **options: memory.wiki.history(name, **options),
        (_SCOPE,),
    ),
    Verb(
        "wiki diff",
        "Show what changed between two revisions.",
        "PAGE",
        lambda memory, name, **options: memory.wiki.diff(name, **numbered(options, "old", "new")),
        (
            Option("old", "Default: the one before --new.", "N"),
            Option("new", "Default: the latest.", "N"),
            _SCOPE,
        ),
    ),
)
