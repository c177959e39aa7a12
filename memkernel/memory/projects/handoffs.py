"""Journals, and the handoff that they are folded into."""

from collections.abc import Iterable

from memkernel.memory.projects.repository import Repository
from memkernel.memory.projects.state import BASIC, HANDOFF, JOURNALS, ProjectPages
from memkernel.memory.wiki import sections
from memkernel.memory.wiki.results import Page
from memkernel.memory.wiki.writing import Editor, checked_body, today
from memkernel.model import limits
from memkernel.model.paths import page_path
from memkernel.model.records import Record
from memkernel.model.views import counted

_REPOSITORY_DETAILS = ("branch", "commit", "tree")


def bullets(given: str | Iterable[str] | None, name: str) -> str:
    items = [] if given is None else limits.one_or_many(given)
    return "\n".join(sections.bullet(limits.checked_text(item, name)) for item in items)


def journal(editor: Editor, text: str, session: str | None) -> Page:
    pages = ProjectPages(editor.access, editor.reader)
    session = limits.optional_text(session, "session") or editor.access.actor
    name = f"{today(editor)} {session}"
    path = JOURNALS + page_path(name.replace("/", " "))
    entry = sections.bullet(
        f"{editor.tx.now.astimezone(editor.tx.zone):%H:%M} {checked_body(text)}"
    )
    if old := pages.at(path):
        return editor.page(editor.revise(old, text=f"{old.text}\n{entry}"), "Noted in")
    created = editor.create(path, entry, pages.scope, kind="journal", title=f"Journal {name}")
    return editor.page(created, "Noted in")


def hand_off(
    editor: Editor,
    summary: str | None,
    next_actions: str | Iterable[str] | None,
    now: Repository | None,
) -> Page:
    """Sections that are not given keep their text, under the date on which it was written."""
    pages = ProjectPages(editor.access, editor.reader)
    old = pages.at(HANDOFF) or editor.create(HANDOFF, BASIC[HANDOFF], pages.scope)
    journals = pages.unfolded_journals()
    bodies = {
        "Summary": None if summary is None else checked_body(summary),
        "Next actions": None if next_actions is None else bullets(next_actions, "A next action"),
        "Repository": now.markdown() if now else "No git repository was found.",
        "Journals": "\n\n".join(map(_folded, journals)) or None,
    }
    text = old.text
    for heading, body in bodies.items():
        if body is not None:
            dated = f"{heading} (as of {today(editor)})"
            text = sections.with_section(text, heading, body, retitle=dated)
    details = {n: value for n, value in old.details.items() if n not in _REPOSITORY_DETAILS}
    handoff = editor.revise(old, text=text, details=details | (now.details() if now else {}))
    for folded in journals:
        editor.revise(folded, details={**folded.details, "folded": True})
    if journals:
        editor.notes[f"Folded in {counted(len(journals), 'journal')}."] = None
    return editor.page(handoff, "")


def _folded(journal: Record) -> str:
    heading = f"[[{journal.key or journal.id}]]"
    return sections.with_section("", heading, journal.text)
