"""Checkpoints: what a task needs in order to resume, saved once and never changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

from memkernel.memory.projects.handoffs import bullets
from memkernel.memory.projects.repository import Repository
from memkernel.memory.projects.state import ProjectPages
from memkernel.memory.wiki import sections
from memkernel.memory.wiki.results import Page
from memkernel.memory.wiki.writing import Editor, checked_path
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.paths import page_path
from memkernel.model.records import Record, fields_of
from memkernel.model.views import one_line
from memkernel.store.overviews import PageHead

FOLDER = "checkpoints/"
_TITLE_CHARACTERS = 80

Items = str | Iterable[str] | None


@dataclass(slots=True, repr=False, kw_only=True, eq=False)
class Checkpoint(Page):
    # How the repository has moved on since it was saved.
    stale: tuple[str, ...] = ()

    @classmethod
    def of(cls, page: Page, stale: Iterable[str] = ()) -> "Checkpoint":
        moves = tuple(stale)
        notes = (*page.notes, *([f"Since then, {' and '.join(moves)}."] if moves else []))
        own: dict[str, Any] = {"links": page.links, "outcome": page.outcome, "notes": notes}
        return cls(**fields_of(page), **own, stale=moves)

    def _items(self, heading: str) -> list[str]:
        return sections.items(sections.body_of(self.text, heading) or "")

    @property
    def goal(self) -> str:
        return "\n".join(self._items("Goal"))

    @property
    def decisions(self) -> list[str]:
        return self._items("Decisions")

    @property
    def open_tasks(self) -> list[str]:
        return self._items("Open tasks")

    @property
    def next_action(self) -> str:
        return "\n".join(self._items("Next action"))

    def data(self) -> dict[str, Any]:
        own = ("goal", "decisions", "open_tasks", "next_action", "stale")
        return Page.data(self) | {name: getattr(self, name) for name in own}


def save(
    editor: Editor,
    goal: str,
    decisions: Items,
    open_tasks: Items,
    next_action: str | None,
    name: str | None,
    now: Repository | None,
) -> Checkpoint:
    pages = ProjectPages(editor.access, editor.reader)
    goal = limits.checked_text(goal, "The goal")
    bodies = {
        "Goal": bullets(goal, "The goal"),
        "Decisions": bullets(decisions, "A decision"),
        "Open tasks": bullets(open_tasks, "An open task"),
        "Next action": bullets(next_action, "The next action"),
    }
    text = "\n\n".join(f"## {heading}\n\n{body}" for heading, body in bodies.items() if body)
    details = now.details() if now else {}
    if name is None:
        old = latest(pages)
        taken = {head.path for head in pages.heads}
        stamp = f"{FOLDER}{editor.tx.now.astimezone(editor.tx.zone):%Y-%m-%d-%H%M}"
        free = (stamp if n == 1 else f"{stamp}-{n}" for n in count(1))
        path = next(path for path in free if path not in taken)
    else:
        path = checked_path(FOLDER + limits.checked_text(name, "name").removeprefix(FOLDER))
        old = pages.at(path)
    if old and old.text == text and (name or old.details == details):
        return Checkpoint.of(editor.page(old, "Already saved as"))
    if old and name:
        raise BadInput(f"Checkpoint {old.id} has that name, and never changes. Choose another.")
    title = f"Checkpoint: {one_line(goal, _TITLE_CHARACTERS)}"
    created = editor.create(path, text, pages.scope, title=title, details=details)
    return Checkpoint.of(editor.page(created, "Saved"))


def saved(pages: ProjectPages) -> list[PageHead]:
    return [head for head in pages.heads if head.kind == "checkpoint"]


def latest(pages: ProjectPages) -> Record | None:
    newest = max(reversed(saved(pages)), key=lambda head: head.updated, default=None)
    return newest and pages.at(newest.path)


def require(pages: ProjectPages, given: str | Record | None) -> Record:
    if given is None:
        found = latest(pages)
    else:
        name = given.id if isinstance(given, Record) else limits.checked_text(given, "name").strip()
        path = page_path(FOLDER + name.removeprefix(FOLDER))
        head = next((h for h in saved(pages) if h.id == name or h.path == path), None)
        found = head and pages.at(head.path)
    if found is None:
        raise NotFound("This project has no such checkpoint. List its checkpoints, or save one.")
    return found
