"""Our own Markdown export, with the edits that people have made to it.

The manifest has a digest of what each record showed when it was written. An entry that still has
that digest was not edited, so an old folder undoes nothing that the store has done since.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

from memkernel.formats.export import layout, outline
from memkernel.formats.export.folder import Folder
from memkernel.formats.export.layout import MANIFEST
from memkernel.formats.export.outline import Entry, Fields
from memkernel.formats.own_merge import UNLISTED_FROM, Incoming, Merge, merging
from memkernel.formats.reading import Reader, Reading, Skip, Source, namespace_identity
from memkernel.formats.sources import is_plain
from memkernel.formats.table_times import Ambiguous, Times
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.intake import Report, fault
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.commitments import commitment_details
from memkernel.model.errors import BadInput
from memkernel.model.paths import page_type
from memkernel.model.records import IMPORT, LIVE, Record
from memkernel.store import identities, imports, ledger, revisions
from memkernel.store.store import Transaction
from memkernel.text.markdown import sections

NAME = layout.FORMAT

_CONFLICT = "edited here, but also changed in the store since the export"
_SHOWN_DETAILS = ("owner", "waiting_on", "due", "trigger", "state")


@dataclass
class _Found:
    entry: Entry
    # The record that the entry describes, if the store turns out to lack it.
    draft: Record
    # The digest of what was exported. None if a person added it.
    exported: str | None
    has_moved: bool
    saved: datetime

    @property
    def is_untouched(self) -> bool:
        return outline.digest(self.entry.fields) == self.exported and not self.has_moved


class _Sync:
    """Carries a folder's changes into the store, inside one transaction."""

    def __init__(self, tx: Transaction, folder: Folder, reading: Reading, report: Report) -> None:
        self._tx, self._folder, self._reading, self._report = tx, folder, reading, report
        self._same_store = folder.manifest.store == layout.store_mark(tx)
        self._merge = Merge(tx, report, keeps_ids=False, same_store=self._same_store)
        self._times = Times(reading.clock, tuple)
        self._next_number = UNLISTED_FROM
        self._edits: list[revisions.Edit] = []
        self._seen: set[bytes | None] = set()
        # How many of the new records are the export's own, just as it wrote them.
        self.returning = 0

    def run(self) -> None:
        found = list(self._read())
        faulty = bool(self._report.problems)
        own = identities.find(self._tx, [*(f.draft for f in found), *self._folder.listed.values()])
        for id_, listed in self._folder.listed.items():
            if record := own.get(listed.identity):
                self._merge.knows(id_, record)
        new = []
        for each in found:
            record = own.get(each.draft.identity)
            if record and not self._merge.was_undone(record):
                self._compare(each, record)
            else:
                new.append(each)
        for each in new:
            self._merge.clean(each.draft)
        untouched = [each.draft.id for each in new if each.is_untouched and self._same_store]
        self._merge.add([Incoming([each.draft], each.draft.identity or b"") for each in new])
        self._merge.finish()
        self.returning = sum(map(self._merge.was_written, untouched))
        # A line that could not be read may be the very entry that seems to be gone.
        self._write([] if faulty else self._removed(own))

    def _read(self) -> Iterator[_Found]:
        for item in self._folder.entries():
            if isinstance(item, Skip):
                self._report.skip(item)
                continue
            entry, name, scope = item
            listed = self._folder.listed.get(entry.id or "")
            # A line that was copied with its mark is a new record.
            if listed and (listed.type != entry.type or listed.identity in self._seen):
                listed = None
            path = str(self._folder.files[name].location)
            blank = listed or self._blank(entry, name, scope)
            repeated = blank.identity in self._seen
            self._seen.add(blank.identity)
            try:
                if repeated:
                    raise BadInput("it repeats an earlier entry")
                draft = replace(blank, **self._values(entry.fields, blank))
            except BadInput as error:
                self._report.skip(fault(error, path, entry.line))
                continue
            draft.file, draft.line = limits.checked_text(path, "A path"), entry.line
            draft.scope = self._reading.scope or scope
            draft.actor, draft.known_from = IMPORT, self._tx.now
            moved = bool(listed and listed.scope != scope)
            yield _Found(
                entry,
                draft,
                listed.text if listed else None,
                moved,
                self._folder.files[name].modified,
            )

    def _blank(self, entry: Entry, name: str, scope: str) -> Record:
        self._next_number += 1
        wording = name if entry.type == "page" else f"{scope} {entry.type} {entry.fields['text']}"
        record = Record(
            id=f"{entry.type[0]}{self._next_number}",
            type=entry.type,
            text="",
            scope=scope,
            at=self._tx.now,
            known_from=self._tx.now,
            source=NAME,
            identity=revisions.source_identity(NAME, self._folder.edition, ascii(wording)),
        )
        if entry.type == "page" and (role := self._folder.manifest.role(name)):
            headings = (s.heading for s in sections(entry.fields["text"]) if s.level == 1)
            record.key, record.kind = role[2], page_type(role[2] or "")
            title = next(headings, "") or name.rpartition("/")[2][:-3]
            record.title = limits.optional_text(title[: limits.LABEL_CHARACTERS], "A title")
        return record

    def _values(self, fields: Fields, record: Record) -> dict[str, Any]:
        """An entry's fields as a record's."""
        values: dict[str, Any] = {"text": limits.checked_text(fields["text"], "The text")}
        if record.type == "atom":
            values |= {"kind": fields["kind"], "tags": limits.checked_tags(fields.get("tags"))}
            values["key"] = limits.optional_text(fields.get("key"), "A key")
            values["why"] = limits.optional_text(fields.get("why"), "why", limits.TEXT_CHARACTERS)
        elif record.type == "commitment":
            kept = {name: v for name, v in record.details.items() if name not in _SHOWN_DETAILS}
            if fields["state"] != record.details.get("state"):
                kept.pop("closed_at", None)
                kept |= {} if fields["state"] == "open" else {"closed_at": self._tx.now.isoformat()}
            values["details"] = kept | commitment_details(
                owner=limits.optional_text(fields.get("owner"), "An owner"),
                due=self._due(fields["due"]) if "due" in fields else None,
                trigger=limits.optional_text(fields.get("trigger"), "A trigger"),
                state=fields["state"],
            )
        return values

    def _due(self, written: str) -> date:
        with suppress(ValueError):
            if (exact := datetime.fromisoformat(written)).tzinfo:
                return exact
        try:
            return self._times.day_or_time(written, "due date")
        except Ambiguous:
            raise BadInput("its due date could have the day or the month first") from None

    def _is_from_here(self, record: Record) -> bool:
        """Whether this folder made the record's last change."""
        folder = f"{self._folder.source.location}{os.sep}"
        return record.actor == IMPORT and (record.file or "").startswith(folder)

    def _compare(self, found: _Found, record: Record) -> None:
        draft, shown = found.draft, outline.fields_of(record)
        follows = self._is_from_here(record)
        if found.is_untouched and not (follows and self._same_store):
            self._report.unchanged += 1
            return
        values = self._values(found.entry.fields, record)
        values["text"] = self._merge.recited(values["text"])
        moved_back = follows and self._same_store and record.number not in self._relabelled
        if found.has_moved or moved_back:
            values["scope"] = draft.scope
        if follows and record.status == "retired":
            values["status"] = "current"
        edited = replace(record, **values, actor=IMPORT, identity=None, source_id=None)
        masked = Cleaner().clean(edited)
        (verdict,) = self._guard.screen([edited])
        if not isinstance(verdict, Record):
            self._report.blocked += 1
            return
        changes = _differences(record, verdict)
        if not changes or (not follows and self._was_taken(found, record)):
            self._report.unchanged += 1
        elif record.kind == "checkpoint":
            self._report.skip(Skip("a checkpoint cannot be edited", draft.file, problem=True))
        elif not follows and (outline.digest(shown) != found.exported or record.status not in LIVE):
            self._report.skip(Skip(_CONFLICT, draft.file, draft.line, problem=True))
        else:
            if record.type == "page":
                # As in the wiki, a journal that was folded has something new to fold.
                details = {name: v for name, v in record.details.items() if name != "folded"}
                changes |= {"at": self._tx.now, "details": details}
            self._edits.append((record, changes | {"file": draft.file, "line": draft.line}))
            self._report.masked += masked
            self._report.redacted += verdict is not edited
            self._report.quarantined += verdict.status == "quarantined"

    def _was_taken(self, found: _Found, record: Record) -> bool:
        """Whether the entry was imported as it stands, before the store went on from it."""
        history = revisions.all_revisions(self._tx, [record.number])[record.number]
        if (taken := next(filter(self._is_from_here, reversed(history)), None)) is None:
            return False
        if outline.digest(outline.fields_of(taken)) == outline.digest(found.entry.fields):
            return True
        # Its words may have been masked, or cut by a forget, so only the time can tell.
        return found.saved <= taken.known_from

    @cached_property
    def _relabelled(self) -> set[int]:
        return imports.relabelled(self._tx)

    @cached_property
    def _guard(self) -> Guard:
        return Guard(self._tx)

    def _removed(self, own: dict[bytes | None, Record]) -> list[revisions.Edit]:
        """The retiring of what was deleted from the folder, unless the store has moved on."""
        gone = {r.identity: r for r in self._folder.listed.values() if r.identity not in self._seen}
        added = imports.numbers_starting(self._tx, namespace_identity(NAME, self._folder.edition))
        numbers = {*added, *(own[identity].number for identity in gone if identity in own)}
        retiring: list[revisions.Edit] = []
        for batch in ledger.histories(self._tx, numbers):
            for history in batch:
                record = history[-1]
                if record.status not in LIVE or record.identity in self._seen:
                    continue
                listed = next(
                    (gone[i] for i in identities.of(self._tx, [record]) if i in gone), None
                )
                as_exported = listed and outline.digest(outline.fields_of(record)) == listed.text
                # A person who restored it has overruled the folder.
                restored = any(r.status == "retired" and self._is_from_here(r) for r in history)
                if self._is_from_here(record) or (as_exported and not restored):
                    file = self._folder.source.location / (listed.file or "") if listed else None
                    retiring.append(
                        (record, {"status": "retired", "file": str(file or record.file)})
                    )
                else:
                    self._report.kept += 1
        return retiring

    def _write(self, retiring: list[revisions.Edit]) -> None:
        writer, report = Writer(self._tx), self._report
        revised = writer.revise_many(self._edits, "update")
        retired = writer.revise_many(retiring, "retire")
        keys.settle(writer, [*(record for record, _ in self._edits), *revised, *retired])
        report.ids += [record.id for record in revised]
        report.updated += len(revised)
        report.retired += len(retired)


def _differences(old: Record, new: Record) -> dict[str, Any]:
    """The fields in which two records would show differently, or that place them."""
    before, after = outline.fields_of(old), outline.fields_of(new)
    names = {
        "details" if name in _SHOWN_DETAILS else name
        for name in before.keys() | after.keys()
        if outline.digest({name: before.get(name, "")})
        != outline.digest({name: after.get(name, "")})
    }
    names |= {name for name in ("scope", "status") if getattr(old, name) != getattr(new, name)}
    return {name: getattr(new, name) for name in (*names, *(["redacted"] if names else []))}


def _sync(access: Access, folder: Folder, reading: Reading) -> tuple[Report, int]:
    report = Report("Markdown export", dry_run=reading.dry_run)
    with merging(access, folder.source, report) as tx:
        sync = _Sync(tx, folder, reading, report)
        sync.run()
    return report, sync.returning


def take_over(access: Access, source: Source, reading: Reading) -> Report:
    if not _is_whole(source):
        raise BadInput(
            f"{source.location} has no {MANIFEST} of its own. Give the whole folder of a "
            "Markdown export."
        )
    return _sync(access, Folder(source), reading)[0]


def unimported(access: Access, folder: Folder) -> int:
    """How many changes in the folder writing it again would lose."""
    reading = Reading(access.clock, False, str, dry_run=True)
    report, returning = _sync(replace(access, actor=IMPORT), folder, reading)
    return report.imported - returning + report.retired + report.skipped


def _is_whole(folder: Source) -> bool:
    return is_plain(folder.path / MANIFEST)


def _is_part(source: Source) -> bool:
    """Read as notes, part of an export would add its records again, forgotten ones too."""
    top = next((above for above in source.path.parents if is_plain(above / MANIFEST)), None)
    return bool(top and layout.IN_SCOPE.match(source.path.relative_to(top).as_posix()))


READER = Reader(
    name=NAME,
    # An archive is unpacked by these, and without its manifest the folder passes for another's.
    suffixes=(".md", MANIFEST),
    recognises=lambda file: file.path.suffix.lower() == ".md" and _is_part(file),
    claims=lambda folder: _is_whole(folder) or _is_part(folder),
    take_over=take_over,
)
