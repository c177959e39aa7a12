"""Writing pages, with a conflict in place of a lost edit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypedDict, TypeVar

from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.tasks import with_task
from memkernel.memory.wiki import sections
from memkernel.memory.wiki.reading import Reader
from memkernel.memory.wiki.results import Page
from memkernel.memory.wiki.templates import template
from memkernel.memory.writer import Writer
from memkernel.model import limits, paths
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import ID, Record
from memkernel.model.views import one_line
from memkernel.store import revisions

T = TypeVar("T")

_LOG_CHARACTERS = 160
_CONTENT = ("text", "title", "key", "kind", "tags", "details")


class PageOptions(TypedDict, total=False):
    title: str | None
    type: str | None
    aliases: str | Iterable[str] | None
    tags: str | Iterable[str] | None
    task: str | None


def checked_path(name: str) -> str:
    parts = paths.segments(name)
    if not parts:
        raise BadInput("A page's name needs a letter or digit. Rename it.")
    if ID.fullmatch("/".join(parts)):
        raise BadInput("That name reads as a record's id. Put it in a folder, as in topics/T5.")
    if len(parts) > paths.SEGMENTS or max(map(len, parts)) > paths.SEGMENT_CHARACTERS:
        raise BadInput(
            f"A page's path has up to {paths.SEGMENTS} parts of {paths.SEGMENT_CHARACTERS} "
            "characters. Shorten it, and give the long name as its title."
        )
    return "/".join(parts)


def checked_body(text: object) -> str:
    return limits.checked_text(text, "The text").strip("\r\n").rstrip()


def _title_from(name: str) -> str:
    *folders, last = name.strip().strip("/").removesuffix(".md").split("/")
    # CI/CD is one name.
    joined = folders and folders[-1].isupper() and last[:1].isupper() and not last[1:2].islower()
    last = f"{folders[-1]}/{last}".strip() if joined else last.strip()
    return last if last != last.lower() else last.replace("-", " ").capitalize()


def _fields(options: PageOptions, old: Record | None) -> dict[str, Any]:
    limits.refuse_unknown(options, "option", PageOptions.__annotations__)
    fields: dict[str, Any] = {}
    if title := limits.optional_text(options.get("title"), "title"):
        fields["title"] = one_line(title, limits.LABEL_CHARACTERS)
    if (kind := options.get("type")) is not None:
        fields["kind"] = limits.checked_choice(kind, "type", paths.PAGE_TYPES)
    if (tags := options.get("tags")) is not None:
        fields["tags"] = limits.checked_tags(tags)
    if (task := options.get("task")) is not None:
        fields["tags"] = with_task(fields.get("tags", old.tags if old else ()), task)
    if (aliases := options.get("aliases")) is not None:
        details = {**(old.details if old else {}), "aliases": list(limits.checked_tags(aliases))}
        fields["details"] = {name: value for name, value in details.items() if value}
    return fields


class Editor:
    """The wiki under the store's lock. All that one editor writes is one transaction."""

    def __init__(self, access: Access, writer: Writer) -> None:
        self.access, self.tx, self._writer = access, writer.tx, writer
        self.reader = Reader(access, writer.tx)
        self.notes: dict[str, None] = {}

    def existing(self, page: object, scope: str | None) -> Record | None:
        """The page that a write means. By name, it never reaches into another project."""
        catalogue = self.reader.catalogue
        if isinstance(page, Record) or (isinstance(page, str) and ID.fullmatch(page.strip())):
            return self.reader.record(catalogue.require(page, scope))
        head = catalogue.find(page, scope, anywhere=False)
        return head and self.reader.record(head)

    def start(self, name: str, text: str | None, scope: str | None, **fields: Any) -> Record:
        """Create a page that a user named, who may have meant one that a read finds elsewhere."""
        if scope is None and (others := self.reader.catalogue.named(name, [], anywhere=True)):
            other = others[0].id
            self.notes[f"{other}, in another scope, has this name too. Edit it by its id."] = None
        return self.create(name, text, scope, **fields)

    def create(self, name: str, text: str | None, scope: str | None, **fields: Any) -> Record:
        name = limits.checked_text(name, "The page's name")
        path = checked_path(name)
        kind = fields.pop("kind", paths.page_type(path))
        draft = Record(
            type="page",
            text=template(kind) if text is None else text,
            scope=self.access.scope(scope),
            key=path,
            kind=kind,
            at=self.tx.now,
            known_from=self.tx.now,
            actor=self.access.actor,
            title=fields.pop("title", None) or _title_from(name),
            **fields,
        )
        self._refuse_taken(draft)
        page = self._admit(draft)
        self._writer.add([page])
        return page

    def revise(self, old: Record, **changes: Any) -> Record:
        if old.kind == "checkpoint":
            raise BadInput(f"{old.id} is a checkpoint, which never changes. Save a new one.")
        draft = replace(old, **changes, actor=self.access.actor, identity=None)
        if draft.text != old.text:
            draft.details = {n: value for n, value in draft.details.items() if n != "folded"}
        if draft.key != old.key:
            self._refuse_taken(draft)
        draft = self._admit(draft)
        if draft.status == "quarantined":
            raise BadInput("Not stored: the page would read as an attempt to steer an agent.")
        changed = {n: getattr(draft, n) for n in _CONTENT if getattr(draft, n) != getattr(old, n)}
        if not changed:
            return old
        return self._writer.revise(old, "edit", **changed, at=self.tx.now, redacted=draft.redacted)

    def page(self, record: Record, outcome: str) -> Page:
        reader = Reader(self.access, self.tx)
        return reader.page(record, outcome=outcome, notes=tuple(self.notes))

    def _admit(self, draft: Record) -> Record:
        limits.checked_text(draft.text, "The page")
        if Cleaner().clean(draft):
            self.notes["A secret was replaced by a marker before storing."] = None
        admitted = Guard(self.tx).admit(draft)
        if admitted is not draft:
            self.notes["What held a forgotten phrase was left out."] = None
        if admitted.status == "quarantined":
            self.notes["It is quarantined: it reads as an attempt to steer an agent."] = None
        return admitted

    def _refuse_taken(self, draft: Record) -> None:
        for other in revisions.pages_at(self.tx, draft.scope, draft.key or ""):
            if other.status == "current":
                raise BadInput(f"{other.id} already has that path. Choose another.")


def editing(access: Access, work: Callable[[Editor], T]) -> T:
    result = access.write_text([], lambda writer: work(Editor(access, writer)))
    access.indexer.wake()
    return result


def write(
    editor: Editor,
    page: object,
    text: str | None,
    scope: str | None,
    based_on: Callable[[Record], int | None],
    options: PageOptions,
) -> Page:
    """Create a page, or replace the revision that the writer has read."""
    text = None if text is None else checked_body(text)
    old = editor.existing(page, scope)
    fields = _fields(options, old)
    if old is None:
        return editor.page(editor.start(str(page), text, scope, **fields), "Created")
    if text not in (None, old.text) and (seen := based_on(old)) != old.revision:
        history = revisions.all_revisions(editor.tx, [old.number])[old.number]
        if seen is None and history[0].text == text:
            # The cell that created it is being run again.
            editor.notes["It was created with this text, and has been edited since."] = None
            return editor.page(old, "Kept")
        raise conflict(old, seen)
    revised = editor.revise(old, **fields, text=old.text if text is None else text)
    return editor.page(revised, _outcome(old, revised))


def _outcome(old: Record, revised: Record) -> str:
    return "Nothing to change in" if revised is old else "Saved"


def conflict(page: Record, seen: int | None) -> Stale:
    cause = "has not been read here" if seen is None else f"has changed since revision {seen}"
    return Stale(
        f"Conflict: {page.id} {cause}. It is at revision {page.revision}, by {page.actor}. "
        "Nothing was changed. Read it and edit again, "
        f"or replace it with --revision {page.revision}."
    )


def edit_section(
    editor: Editor,
    page: object,
    heading: str,
    body: str,
    scope: str | None,
    based_on: Callable[[Record], int | None],
    *,
    append: bool,
) -> Page:
    """Change one section. Edits to other sections since the page was read are no conflict."""
    heading = limits.checked_text(heading, "The heading", limits.LABEL_CHARACTERS)
    body = checked_body(body)
    found = editor.existing(page, scope)
    old = found or editor.start(str(page), None, scope)
    seen = based_on(old)
    if not append and seen not in (None, old.revision):
        history = revisions.all_revisions(editor.tx, [old.number])[old.number]
        read = [sections.body_of(r.text, heading) for r in history if r.revision == seen]
        if read != [sections.body_of(old.text, heading)]:
            raise conflict(old, seen)
    if old.kind == "project" and not append and sections.bare(heading).lower() == "status":
        text = with_status(editor, old.text, body)
    else:
        text = sections.with_section(old.text, heading, body, append=append)
    revised = editor.revise(old, text=text)
    return editor.page(revised, _outcome(old, revised) if found else "Created")


def today(editor: Editor) -> str:
    return f"{editor.tx.now.astimezone(editor.tx.zone):%Y-%m-%d}"


def with_status(editor: Editor, text: str, status: str) -> str:
    """A project page with its dated Status replaced whole, and a line about that in its Log."""
    changed = sections.with_section(
        text, "Status", status, retitle=f"Status (as of {today(editor)})"
    )
    said = sections.body_of(changed, "Status") or ""
    if said == sections.body_of(text, "Status"):
        return changed
    entry = sections.bullet(f"{today(editor)}: {one_line(said, _LOG_CHARACTERS)}")
    return sections.with_section(changed, "Log", entry, append=True)


def move(editor: Editor, page: object, name: str, scope: str | None) -> Page:
    """Give a page another path. The old one becomes an alias, so that links still lead to it."""
    old = editor.reader.record(editor.reader.catalogue.require(page, scope))
    path = checked_path(limits.checked_text(name, "The new path", limits.LABEL_CHARACTERS))
    aliases = dict.fromkeys([*old.details.get("aliases", ()), old.key])
    details = {**old.details, "aliases": [alias for alias in aliases if alias and alias != path]}
    # A type that only the folder implied follows the folder.
    kind = paths.page_type(path) if old.kind == paths.page_type(old.key or "") else old.kind
    return editor.page(editor.revise(old, key=path, kind=kind, details=details), "Moved")
