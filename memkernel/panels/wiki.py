"""Browsing and editing the wiki."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from memkernel.front import Memory
from memkernel.front.wiki import Wiki
from memkernel.memory.guard import Guard
from memkernel.memory.projects.state import current_repository, project_scope, staleness
from memkernel.memory.wiki.reading import Reader
from memkernel.memory.wiki.results import Page
from memkernel.memory.wiki.templates import template
from memkernel.memory.wiki.writing import checked_path
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.filters import Names
from memkernel.model.limits import one_or_many
from memkernel.model.paths import page_type
from memkernel.model.records import Record, checked_id
from memkernel.model.scopes import short_scope
from memkernel.model.spaces import split_id
from memkernel.model.views import Shown, local_time, printable
from memkernel.panels.panel import Json, offered, page_of, passage_json, row_json
from memkernel.panels.records import RecordPanel, written_by
from memkernel.store import revisions
from memkernel.store.overviews import PageHead
from memkernel.text.folding import fold
from memkernel.text.sentences import sentences

_ENTRIES = 50
_FOUND = 30
_BACKLINKS = 10
_REVISIONS = 12


class WikiPanel(RecordPanel):
    def __init__(
        self, memory: Memory, page: str | None = None, type: str | None = None, scope: Names = None
    ) -> None:
        space, first = split_id(_uncounted(memory).read(page).id if page else "")
        # Another space's page opens in that space's wiki, which is where its links lead.
        super().__init__(memory.space(space) if space else memory)
        self._wiki, self._first = _uncounted(self.memory), first or None
        self._type, self._scope = type, scope

    def snapshot(self) -> Shown:
        if self._first:
            return self._wiki.read(self._first)
        return self._wiki(type=self._type, scope=self._scope)

    @offered
    def start(self) -> str | None:
        """The page to open: the one asked for, else an index, a project, or the latest edited."""
        heads = self._heads()
        if self._first or not heads:
            return self._first
        return max(heads, key=lambda h: (h.kind == "index", h.kind == "project", h.updated)).id

    @offered
    def folder(self, path: list[str], page: int) -> Json:
        """One level of the tree. Scopes are its first level, if there are several."""
        heads, depth = self._heads(), len(path)
        scoped = len({head.scope for head in heads}) > 1
        folders, pages = Counter[str](), []
        for head in heads:
            place = [head.scope] * scoped + head.path.split("/")
            if place[:depth] == path and len(place) > depth + 1:
                folders[place[depth]] += 1
            elif place[:-1] == path:
                pages.append(head)
        entries: list[Json] = [
            {"folder": name, "title": short_scope(name), "count": count}
            for name, count in folders.items()
        ]
        entries += ({"id": head.id, "title": printable(head.title)} for head in pages)
        shown, paging = page_of(entries, page, _ENTRIES)
        return {"entries": list(shown), "paging": paging, "pages": len(heads)}

    @offered
    def search(self, query: str) -> list[Json]:
        """Pages whose name holds the query, then those whose text answers it."""
        typed = fold(query.strip())
        found: dict[str, Json] = {
            head.id: {"id": head.id, "title": printable(head.title)}
            for head in self._heads()
            if any(typed in fold(name) for name in (head.title, head.path, *head.aliases))
        }
        for hit in self.memory._recall_here(
            query, _FOUND, type="page", kind=self._type, scope=self._scope
        ):
            if hit.parts.get("words") or (hit.rank == 1 and not hit.weak):
                shown = passage_json(replace(hit.highlighted(), detail=""))
                title = printable(hit.title or hit.id)
                found[hit.id] = {"id": hit.id, "title": title, "passage": shown}
        return list(found.values())[:_FOUND]

    @offered
    def read(self, id: str) -> Json:
        page = self._wiki.read(id)
        edited = f"edited {local_time(page.known_from, page.zone)} by {written_by(page)}"
        facts = [page.path, page.kind, short_scope(page.scope), edited]
        facts += [f"also {', '.join(page.aliases)}"] if page.aliases else []
        return {
            "id": page.id,
            "title": printable(page.title or page.path),
            "facts": printable(" · ".join(filter(None, facts))),
            "scope": page.scope,
            "revision": page.revision,
            "editable": page.kind != "checkpoint",
            "html": page.html(),
            "warnings": [*self._staleness(page), *page.warnings()],
        }

    @offered
    def backlinks(self, id: str, page: int) -> Json:
        shown, paging = page_of(self._wiki.backlinks(id), page, _BACKLINKS)
        rows = [row_json(r) | {"title": printable(r.title or "")} for r in shown]
        return {"rows": rows, "paging": paging}

    @offered
    def source(self, id: str) -> Json:
        page = self._wiki.read(id)
        return {"revision": page.revision, **_editable(page)}

    @offered
    def template(self, name: str) -> str:
        return template(page_type(checked_path(name)))

    @offered
    def preview(self, text: str, scope: str | None) -> str:
        with self.access.store.read() as tx:
            return Reader(self.access, tx).page(self._draft(text, scope)).html()

    @offered
    def screen(self, texts: list[str], id: str | None, began: list[str]) -> list[str]:
        """A draft's parts, less what is forgotten. `began` are the parts that it started from."""
        with self.access.store.read() as tx:
            number = int(checked_id(id)[1:]) if id else 0
            history = revisions.all_revisions(tx, [number]).get(number, [])
            if id and not history:
                return [""] * len(texts)
            # A forget that blocks nothing leaves no tombstone, and shows only by what is missing.
            stored = (part for revision in history for part in _editable(revision).values())
            gone = _sentences(began) - _sentences(stored) if id else set()
            kept = ("".join(s for s in sentences(t) if s.strip() not in gone) for t in texts)
            screened = Guard(tx).screen([self._draft(text, None) for text in kept])
        return [left.text if isinstance(left, Record) else "" for left in screened]

    @offered
    def create(self, name: str, text: str, aliases: str, scope: str | None) -> Json:
        scope = self._home(scope)
        try:
            taken = self._wiki.read(name, scope=scope)
        except NotFound:
            return _saved(_uncounted(self.memory).write(name, text, scope=scope, aliases=aliases))
        raise BadInput(f"{taken.id} already has that name. Choose another.")

    @offered
    def save(self, id: str, revision: int, text: str, title: str, aliases: str) -> Json:
        names = self.source(id)
        # An alias can hold a comma, so the list is split only if it was edited.
        given = None if aliases == names["aliases"] else aliases
        return _saved(self._wiki.write(id, text, revision=revision, title=title, aliases=given))

    @offered
    def history(self, id: str, page: int) -> Json:
        shown, paging = page_of(self._wiki.history(id)[::-1], page, _REVISIONS)
        rows = [
            {"revision": r.revision, "when": local_time(r.known_from, r.zone), "by": written_by(r)}
            for r in shown
        ]
        return {"rows": rows, "paging": paging}

    @offered
    def diff(self, id: str, old: int | None, new: int | None) -> str:
        return self._wiki.diff(id, old, new)._repr_html_()

    @offered
    def revert(self, id: str, to: int, revision: int) -> Json:
        text = self._wiki.history(id)[to - 1].text
        return _saved(self._wiki.write(id, text, revision=revision))

    def _heads(self) -> list[PageHead]:
        return list(self._wiki(type=self._type, scope=self._scope))

    def _home(self, scope: str | None) -> str:
        """A page that is added to a narrowed wiki belongs in it."""
        return self.access.scope(scope or next(iter(one_or_many(self._scope or ())), None))

    def _draft(self, text: str, scope: str | None) -> Record:
        now = self.access.clock.now()
        return Record(type="page", text=text, scope=self._home(scope), at=now, known_from=now)

    def _staleness(self, page: Page) -> list[str]:
        if page.kind not in ("state", "checkpoint") or page.scope != project_scope(self.access):
            return []
        moves = staleness(page, current_repository(self.access))
        return [f"Stale: {' and '.join(moves)}."] if moves else []


def _uncounted(memory: Memory) -> Wiki:
    """What is read through this does not count as read by the notebook's cells."""
    return Wiki(memory._access, None, lambda space: _uncounted(memory.space(space)))


def _editable(page: Record) -> dict[str, str]:
    aliases = ", ".join(page.details.get("aliases", ()))
    return {"text": page.text, "title": page.title or "", "aliases": aliases}


def _sentences(texts: Iterable[str]) -> set[str]:
    return {sentence.strip() for text in texts for sentence in sentences(text)} - {""}


def _saved(page: Page) -> Json:
    return {"id": page.id, "note": " ".join([f"{page.outcome} {page.id}.", *page.notes])}
