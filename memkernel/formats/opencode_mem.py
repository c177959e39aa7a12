"""opencode-mem's export, a Markdown file for each record, and its list of commitments."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from memkernel.formats.markdown import frontmatter_of, note_in
from memkernel.formats.reading import (
    Deleted,
    Item,
    Reader,
    Reading,
    Relation,
    Source,
    each,
    first_item,
    imported,
    rest,
    source_identity,
)
from memkernel.formats.sources import lined
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.commitments import STATES, commitment_details
from memkernel.model.limits import checked_choice, optional_text
from memkernel.model.links import LINKS_TO
from memkernel.model.paths import PAGE_TYPES, page_path, page_type
from memkernel.model.records import KINDS, STATED_BY, STATUSES

NAME = "opencode-mem"

Json = dict[str, Any]

_RECORD_KINDS = ("memory", "page", "commitment", "proposal")
_COMMITMENT = ("what", "owner", "due", "trigger", "project", "link", "state", "closed_at")
_NOT_EXTRA = (
    *("id", "kind", "type", "path", "title", "status", "stated_by", "aliases", "tags", "updated"),
    *("supersedes", "superseded_by", "links", "fields"),
)


def _listed(document: Any) -> Any:
    """The commitments of an array, or of an object that wraps one."""
    lists = document.values() if isinstance(document, dict) else [document]
    return next((value for value in lists if isinstance(value, list)), [])


def recognises(file: Source) -> bool:
    if file.path.suffix.lower() == ".md":
        fields = frontmatter_of(file)
        return fields.get("kind") in _RECORD_KINDS and {"id", "status", "version"} <= fields.keys()
    first = first_item(_listed(file.preview))
    return "what" in first and str(first.get("id")).startswith("cmt_")


def read(file: Source, reading: Reading) -> Iterator[Item]:
    if file.path.suffix.lower() == ".md":
        return _record(file, reading)

    def commitment(line: int | None, row: Json) -> Iterator[Item]:
        at = reading.time(row.get("updated"), row.get("created"), default=file.modified)
        shared: Json = {"at": at, "scope": NAME, "file": file.path, "line": line}
        extra = rest(row, "id", *_COMMITMENT)
        yield imported(NAME, NAME, row["id"], **_commitment(row, reading), **shared, extra=extra)

    return each(lined(_listed(file.located())), file.path, commitment)


def _commitment(fields: Json, reading: Reading) -> Json:
    due = fields.get("due") or None
    if due:
        due = datetime.fromisoformat(due) if "T" in due else date.fromisoformat(due)
    if isinstance(due, datetime) and due.tzinfo is None:
        due = due.replace(tzinfo=reading.clock.zone)
    details = commitment_details(
        due=due,
        state=checked_choice(fields.get("state") or "open", "state", STATES),
        closed_at=reading.optional_time(fields.get("closed_at")),
        **{
            name: optional_text(fields.get(name), name)
            for name in ("owner", "trigger", "project", "link")
        },
    )
    return {"type": "commitment", "text": fields["what"], "details": details}


def _identity(id_: str) -> bytes:
    return source_identity(NAME, NAME, id_)


def _record(file: Source, reading: Reading) -> Iterator[Item]:
    note = note_in(file)
    fields, id_, title, type_ = (
        note.fields,
        note.fields["id"],
        note.label("title"),
        note.label("type"),
    )
    if fields["status"] in ("forgotten", "deleted"):
        yield Deleted(_identity(id_))
        return
    details = rest({"links": [[target, LINKS_TO] for target in note.labels("links")]})
    extra, own = rest(fields, *_NOT_EXTRA), fields.get("fields") or {}
    typed: Json = {"type": "atom", "text": note.body.strip() or title, "details": details}
    if fields["kind"] == "commitment":
        typed = _commitment({"what": title} | own, reading)
        typed["details"] |= details
        extra |= rest({"fields": rest(own, *_COMMITMENT), "body": note.body.strip()})
    elif fields["kind"] == "page":
        path = page_path(note.label("path") or file.path.stem)
        typed |= {"type": "page", "key": path, "title": title}
        typed["kind"] = type_ if type_ in PAGE_TYPES else page_type(path)
        details |= rest({"aliases": note.labels("aliases")})
        extra |= rest({"fields": own})
    else:
        typed |= {"kind": type_ if type_ in KINDS else None, "why": own.get("why")}
        # A title is usually the start of the text, and would be searched twice.
        typed["title"] = None if title and title in typed["text"] else title
        extra |= rest({"fields": rest(own, "why")})
    # A proposal has not been accepted, and nor has what has a status that we do not know.
    accepted = fields["kind"] != "proposal" and fields["status"] in STATUSES
    if not accepted:
        extra |= {"kind": fields["kind"], "status": fields["status"]}
    at = reading.time(fields.get("updated"), fields.get("created"), default=file.modified)
    yield imported(
        NAME,
        NAME,
        id_,
        at=at,
        scope=f"{NAME}:{owner}" if (owner := note.label("owner")) else NAME,
        status=fields["status"] if accepted else "retired",
        stated_by=fields.get("stated_by") if fields.get("stated_by") in STATED_BY else None,
        tags=note.labels("tags"),
        file=file.path,
        line=1,
        extra=extra,
        **typed,
    )
    yield from (
        Relation(_identity(id_), _identity(o), SUPERSEDES) for o in note.labels("supersedes")
    )
    for successor in note.labels("superseded_by"):
        yield Relation(_identity(successor), _identity(id_), SUPERSEDES)


def _places(project: Path) -> list[Path]:
    folders = (project, Path.home())
    return [path for f in folders for path in sorted(f.glob(".opencode-mem/exports/*.tar.gz"))]


READER = Reader(
    name=NAME, suffixes=(".md", ".json"), recognises=recognises, read=read, places=_places
)
