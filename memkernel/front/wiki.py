"""`mem.wiki`."""

from collections.abc import Callable
from typing import Unpack

from memkernel.front.routing import routed
from memkernel.memory.access import Access
from memkernel.memory.serving import note_served
from memkernel.memory.wiki import writing
from memkernel.memory.wiki.reading import Reader
from memkernel.memory.wiki.results import Difference, Page, Pages
from memkernel.memory.wiki.writing import Editor, PageOptions, editing
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.paths import PAGE_TYPES
from memkernel.model.records import ID, History, Record, Records
from memkernel.model.views import Live
from memkernel.store.store import Transaction

Name = str | Record


class Wiki:
    """Markdown pages, each known by its path, title, alias or id. Calling it lists them."""

    def __init__(
        self, access: Access, memory: object | None, in_space: Callable[[str], "Wiki"]
    ) -> None:
        self._access, self._memory, self._in = access, memory, in_space
        # The revision of each page that was last read or written here.
        self._seen: dict[str, int] = {}

    def __repr__(self) -> str:
        return repr(self())

    def __call__(self, *, type: str | None = None, scope: Names = None) -> Pages:
        kind = type and limits.checked_choice(type, "type", PAGE_TYPES)
        scopes = self._access.filter({"scope": scope}).scopes
        with self._access.store.read() as tx:
            heads = Reader(self._access, tx).catalogue.within(scopes)
            pages = Pages((head for head in heads if kind in (None, head.kind)), tx.zone)
        pages.live = self._live(type=kind, scope=scope)
        return pages

    @routed("page", or_path=True)
    def read(self, page: Name, *, scope: str | None = None) -> Page:
        with self._access.store.read() as tx:
            reader = Reader(self._access, tx)
            found = reader.page(reader.record(reader.catalogue.require(page, scope)))
        note_served(self._access, [found])
        self._seen[found.id] = found.revision
        found.live = self._live(page=found.id)
        return found

    @routed("page", or_path=True)
    def write(
        self,
        page: Name,
        text: str | None = None,
        *,
        scope: str | None = None,
        revision: int | None = None,
        **options: Unpack[PageOptions],
    ) -> Page:
        """Create a page, from its type's template if there is no text, or replace its text.

        Replacing is a conflict unless the page is still at `revision`, or else as it was last
        read here. Options: title, type, aliases, tags, task.
        """
        based_on = self._basis(page, revision)
        saved = editing(
            self._access, lambda e: writing.write(e, page, text, scope, based_on, options)
        )
        return self._note(saved, whole=text is not None and saved.outcome != "Kept")

    @routed("page", or_path=True)
    def section(
        self,
        page: Name,
        heading: str,
        text: str,
        *,
        append: bool = False,
        scope: str | None = None,
        revision: int | None = None,
    ) -> Page:
        """Replace one section, or `append` to it. A missing section or page is created."""
        based_on = self._basis(page, revision)

        def edit(editor: Editor) -> Page:
            return writing.edit_section(editor, page, heading, text, scope, based_on, append=append)

        return self._note(editing(self._access, edit), whole=False)

    @routed("page", or_path=True)
    def move(self, page: Name, path: str, *, scope: str | None = None) -> Page:
        """Give a page another path. Links to the old one still lead to it."""
        moved = editing(self._access, lambda editor: writing.move(editor, page, path, scope))
        return self._note(moved, whole=False)

    @routed("page", or_path=True)
    def backlinks(self, page: Name, *, scope: str | None = None) -> Records:
        """The records that link to a page, or that cite an atom."""
        name = page.id if isinstance(page, Record) else page
        with self._access.store.read() as tx:
            reader = Reader(self._access, tx)
            if isinstance(name, str) and ID.fullmatch(name) and name[0] != "p":
                found = reader.backlinks(self._access.require(tx, [name])[0])
            else:
                found = reader.backlinks(reader.catalogue.require(name, scope))
        note_served(self._access, found)
        return Records(found, "Linked from {}")

    @routed("page", or_path=True)
    def history(self, page: Name, *, scope: str | None = None) -> History:
        with self._past() as tx:
            reader = Reader(self._access, tx)
            return History(reader.revisions(reader.catalogue.require(page, scope)))

    @routed("page", or_path=True)
    def diff(
        self,
        page: Name,
        old: int | None = None,
        new: int | None = None,
        *,
        scope: str | None = None,
    ) -> Difference:
        """What changed between two revisions: by default, in the last edit."""
        with self._past() as tx:
            reader = Reader(self._access, tx)
            return reader.difference(reader.catalogue.require(page, scope), old, new)

    def _live(self, **options: object) -> Live | None:
        return Live("Wiki", self._memory, options) if self._memory else None

    def _past(self) -> Transaction:
        if self._access.bound:
            # An earlier revision may have been quarantined, or of another scope.
            raise BadInput("An agent is given only a page's current text. Read the page.")
        return self._access.store.read()

    def _basis(self, page: Name, revision: int | None) -> Callable[[Record], int | None]:
        if revision is not None:
            revision = limits.checked_count(revision, "revision")
        elif isinstance(page, Record):
            revision = page.revision
        return lambda stored: revision or self._seen.get(stored.id)

    def _note(self, page: Page, *, whole: bool) -> Page:
        """After a partial edit, others' earlier edits to the rest have still not been read."""
        note_served(self._access, [page])
        follows = page.outcome != "Nothing to change in" and page.outcome != "Kept"
        if whole or (follows and self._seen.get(page.id, 0) == page.revision - 1):
            self._seen[page.id] = page.revision
        return page
