"""Pages as users see them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from memkernel.memory.wiki import sections
from memkernel.memory.wiki.rendering import Destination, render
from memkernel.model.errors import NotFound
from memkernel.model.records import Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Document,
    Listing,
    Live,
    Passage,
    Shown,
    View,
    counted,
    local_time,
)
from memkernel.store.overviews import PageHead
from memkernel.text.diffing import unified
from memkernel.text.markdown import lines

_DIFF_LINES_SHOWN = 2_000


@dataclass(slots=True, repr=False, kw_only=True, eq=False)
class Page(Record):
    # Where each of its links and citations led when it was read.
    links: Mapping[str, Destination] = field(default_factory=dict)
    # What the call that returned it did, and what else the reader should know.
    outcome: str = ""
    notes: tuple[str, ...] = ()
    live: Live | None = None

    @property
    def path(self) -> str:
        return self.key or self.id

    @property
    def aliases(self) -> list[str]:
        return list(self.details.get("aliases", ()))

    @property
    def broken(self) -> dict[str, str]:
        """Links that lead nowhere, and citations of what is no longer current, with the reason."""
        return {target: to.flaw for target, to in self.links.items() if to.flaw}

    def section(self, heading: str) -> str:
        if (body := sections.body_of(self.text, heading)) is None:
            raise NotFound(f"{self.id} has no section with that heading. Check its spelling.")
        return body

    @property
    def expanded(self) -> str:
        """The text, with what each citation that is a whole list item says now."""

        def expand(match: re.Match[str]) -> str:
            says = self.links.get(match[2], Destination(None)).text
            return f"{match[1]}{says} [[{match[2]}]]" if says else match[0]

        return re.sub(r"(?m)^( *[-*+] )\[\[(\w+)\]\]$", expand, self.text)

    def html(self) -> str:
        missing = Destination(None, "missing")
        return render(self.text, lambda name: self.links.get(name, missing), self.key or "")

    def warnings(self) -> list[str]:
        cited = ((target, to.flaw) for target, to in self.links.items())
        flawed = [f"{id_} ({flaw})" for id_, flaw in cited if flaw and flaw != "missing"]
        return [f"It cites {', '.join(flawed[:ROWS_SHOWN])}."] if flawed else []

    def data(self) -> dict[str, Any]:
        own = {"path": self.path, "aliases": self.aliases, "broken": self.broken}
        return Record.data(self) | own | {"notes": list(self.notes)}

    def view(self) -> View:
        facts = [self.path, self.id, f"revision {self.revision}", short_scope(self.scope)]
        headline = f"{self.title or self.path} ({', '.join(facts)})"
        notes = [*self.notes, *self.warnings()]
        if self.outcome:
            return View(f"{self.outcome} {headline}", notes=notes)
        return View(headline, document=Document(self.expanded, self.html), notes=notes)


class Pages(Listing[PageHead]):
    frame_columns = PageHead._fields

    def __init__(self, items: Iterable[PageHead], zone: tzinfo) -> None:
        super().__init__(sorted(items, key=lambda head: (head.scope, head.path)))
        self._zone = zone

    def _row(self, item: PageHead) -> dict[str, Any]:
        return item._asdict() | {"updated": item.updated.astimezone(self._zone)}

    def view(self) -> View:
        rows: Cells = [
            [head.id, Passage(head.title, detail=" · ".join(self._facts(head)))]
            for head in self[:ROWS_SHOWN]
        ]
        return View(counted(len(self), "page"), ["", ""], rows, self._cut_note())

    def _facts(self, head: PageHead) -> list[str]:
        return [head.path, head.kind, short_scope(head.scope), local_time(head.updated, self._zone)]


@dataclass(frozen=True, repr=False)
class Difference(Shown):
    """What changed between two revisions, as the lines of a unified diff."""

    id: str
    old: int
    new: int
    lines: list[str]

    @classmethod
    def between(cls, old: Record | None, new: Record) -> "Difference":
        before, after = (_compared(revision) if revision else [] for revision in (old, new))
        return cls(new.id, old.revision if old else 0, new.revision, unified(before, after))

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def data(self) -> dict[str, Any]:
        return {"id": self.id, "old": self.old, "new": self.new, "lines": self.lines}

    def view(self) -> View:
        added, removed = (sum(line[0] == sign for line in self.lines) for sign in "+-")
        headline = f"{self.id}, revision {self.old} to {self.new}: +{added:,} −{removed:,}"
        cut = len(self.lines) > _DIFF_LINES_SHOWN
        return View(
            headline,
            document=Document.of_diff(self.lines[:_DIFF_LINES_SHOWN]),
            notes=[f"Showing {_DIFF_LINES_SHOWN:,} lines. All of them are in .lines."] * cut,
        )


def _compared(revision: Record) -> list[str]:
    facts = {
        "title": revision.title,
        "path": revision.key,
        "aliases": ", ".join(revision.details.get("aliases", ())),
        "status": revision.status != "current" and revision.status,
    }
    heading = [f"[{name}: {value}]" for name, value in facts.items() if value]
    return [*heading, *(line.rstrip("\r\n") for line in lines(revision.text))]
