"""Fitting the records of a lossless export into a store, which may have others or the same."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any

from memkernel.curation.batches import Recording
from memkernel.formats.sources import Source
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.changes import UNDO
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Cuts, Guard
from memkernel.memory.intake import Report, numbered_path
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput
from memkernel.model.links import recite, recited
from memkernel.model.records import LIVE, PERSON, Record
from memkernel.search.chunking import Cutter, Vocabulary
from memkernel.store import (
    batches,
    chunks,
    edges,
    identities,
    ledger,
    remarks,
    revisions,
    tombstones,
)
from memkernel.store.ledger import Standing
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.folding import statement

# Numbers from here on stand in for the ids of what people add to an export.
UNLISTED_FROM = 10**17 + 1


@dataclass(slots=True)
class Incoming:
    history: list[Record]
    identity: bytes
    standing: Standing | None = None
    # An undo took it back, and it waits for its source to be imported again.
    withdrawn: bool = False
    # A forget took words from its labels, which its source must not put back.
    relabelled: bool = False


class _DryRun(Exception):
    """Rolls the transaction back."""


@contextmanager
def merging(access: Access, source: Source, report: Report) -> Iterator[Transaction]:
    """One transaction for a whole import, as a batch that can be undone. A dry run drops it."""
    recording = Recording(access, "import")
    try:
        with recording.access.write() as tx:
            yield tx
            if report.dry_run:
                raise _DryRun
    except _DryRun:
        report.ids, report.previewed = [], len(report.ids)
    except OSError as error:
        raise BadInput(f"Cannot read {source.location}: {error.strerror}. Check it.") from None
    else:
        report.code = batch.code if (batch := recording.batch()) else None
        access.indexer.wake()


class Merge:
    """An unused store keeps the export's ids. Any other gives new ones, and citations follow."""

    def __init__(
        self, tx: Transaction, report: Report, *, keeps_ids: bool = True, same_store: bool = False
    ) -> None:
        """From the `same_store`, an id that the export cites and lacks still means something."""
        self._tx, self._report, self._same_store = tx, report, same_store
        self._last_own = ledger.last_number(tx)
        self._renumbers = bool(self._last_own) or not keeps_ids
        # The export's own, which its records have outlived.
        self.tombstones: dict[Tombstone, datetime] = {}
        self._cleaner, self._vocabulary = Cleaner(), Vocabulary()
        self._masked: set[str] = set()
        self._steering: set[tuple[str, int]] = set()
        # For each number in the export, the id here.
        self._ids: dict[int, str] = {}
        # Numbers here: of records that the export has too, and of those that equal its own.
        self.matched: set[int] = set()
        self._equal: set[int] = set()
        self._written: set[int] = set()
        # A citation can be rewritten only once every id is known.
        self._citing: list[tuple[Incoming, Record | None]] = []
        self._paths: set[tuple[str, str]] = set()
        self._keyed: dict[tuple[str, str | None], Record] = {}

    def clean(self, revision: Record) -> None:
        status = revision.status
        if self._cleaner.clean(revision):
            self._masked.add(revision.id)
        if revision.status != status:
            self._steering.add((revision.id, revision.revision))
            revision.status = status

    def add(self, batch: Sequence[Incoming]) -> None:
        for each in batch:
            for revision in each.history:
                revision.identity = each.identity
        latest = [each.history[-1] for each in batch]
        known = identities.find(self._tx, latest) if self._last_own else {}
        ready: list[tuple[Incoming, Record | None]] = []
        new = []
        for each in batch:
            number = each.history[0].number
            if own := known.get(each.identity):
                self._ids[number] = own.id
                self.matched.add(own.number)
                ready.append((each, own))
            elif twin := self._twin(each.history[-1]):
                self._ids[number] = twin.id
                self._report.unchanged += 1
            else:
                new.append(each)
        new = self._admitted(new)
        self._number(new)
        ready += [(each, None) for each in new]
        if self._renumbers:
            self._citing += [pair for pair in ready if _may_cite(pair[0])]
            ready = [pair for pair in ready if not _may_cite(pair[0])]
        self._store(ready)

    def knows(self, id_: str, own: Record) -> None:
        """Note which record here an id of the export means."""
        self._ids[int(id_[1:])] = own.id

    def was_written(self, id_: str) -> bool:
        here = self._ids.get(int(id_[1:]))
        return here is not None and int(here[1:]) in self._written

    def was_undone(self, own: Record) -> bool:
        return own.status == "retired" and (own.number, own.revision) in self._undone

    def finish(self, last_id: int = 0) -> None:
        self._store(self._citing)
        if self._renumbers:
            keys.settle(Writer(self._tx), self._keyed.values())
        else:
            ledger.raise_counter(self._tx, "record", last_id)

    def differing(self) -> list[int]:
        """The records that were here before, and that the export does not have as they are."""
        own = ledger.numbers(self._tx) if self._last_own else []
        return [number for number in own if number <= self._last_own and number not in self._equal]

    def _twin(self, record: Record) -> Record | None:
        """The atom of this store's own that already says it."""
        if not (self._last_own and record.type == "atom" and record.status in LIVE):
            return None
        for twin in revisions.atoms_saying(self._tx, record.scope, record.text):
            same_key = statement(twin.key or "") == statement(record.key or "")
            own = twin.number <= self._last_own
            if own and same_key and keys.is_live(self._tx, twin) and "[[" not in record.text:
                return twin
        return None

    def _admitted(self, new: list[Incoming]) -> list[Incoming]:
        """Those that no tombstone stops, without the phrases that were forgotten."""
        verdicts = iter(Guard(self._tx).screen([r for each in new for r in each.history]))
        cut = Cuts(self._tx, apart_from=self.tombstones)
        admitted = []
        for each in new:
            passed = (next(verdicts) for _ in each.history)
            screened = [cut(r) if isinstance(r, Record) else r for r in passed]
            if len(kept := [r for r in screened if isinstance(r, Record)]) < len(screened):
                self._report.blocked += 1
            else:
                self._report.redacted += kept[-1].text != each.history[-1].text
                each.history = kept
                admitted.append(each)
        return admitted

    def _number(self, new: list[Incoming]) -> None:
        firsts = [each.history[0] for each in new]
        given = self._tx.new_ids("record", len(new)) if self._renumbers else None
        for place, first in enumerate(firsts):
            self._ids[first.number] = f"{first.type[0]}{given[place]}" if given else first.id

    def _store(self, ready: Sequence[tuple[Incoming, Record | None]]) -> None:
        tx, key = self._tx, tombstones.key_ring(self._tx)[0]
        own = revisions.all_revisions(tx, [r.number for _, r in ready if r and r.revision > 1])
        written: list[Record] = []
        for each, known in ready:
            history = each.history
            if known:
                history = self._news(each, own.get(known.number, [known]))
            if history:
                self._settle_in(history)
                # A store that has adopted the export's key derives the same identity itself.
                first = own.get(known.number, [known])[0] if known else history[0]
                derives = identities.is_derived(each.identity) and (
                    identities.derived(key, first) == each.identity
                )
                for revision in history:
                    revision.identity = None if derives else each.identity
                if each.withdrawn:
                    history[-1].identity = revisions.withdrawn_identity(history[-1])
                written += history
        cutter = Cutter(self._vocabulary)
        ledger.put_revisions(tx, written)
        chunks.insert(tx, [(r, chunk) for r in written for chunk in cutter.cut(r)], None)
        tx.log("relabel", [e.history[0].number for e, known in ready if e.relabelled and not known])
        for each, known in ready:
            if each.standing and not known:
                ledger.put_standing(tx, each.history[0].number, *each.standing)

    def _news(self, incoming: Incoming, own: list[Record]) -> list[Record]:
        """The revisions that carry a record on from where this store has it."""
        theirs, latest = incoming.history, own[-1]
        if self.was_undone(latest) and theirs[-1].status != "retired":
            # Importing again what an undo took back brings it back.
            now = max(self._tx.now, latest.known_from)
            theirs = [*own, replace(theirs[-1], revision=len(own) + 1, known_from=now)]
        agree = all(
            (a.known_from, a.status, a.redacted) == (b.known_from, b.status, b.redacted)
            and (a.text == b.text or a.text == self.recited(b.text))
            for a, b in zip(own, theirs, strict=False)
        )
        if agree and len(theirs) >= len(own):
            self._equal.add(latest.number)
        if not agree or len(theirs) <= len(own):
            self._report.unchanged += 1
            wording = theirs[-1].text
            self._report.kept += latest.text not in (wording, self.recited(wording))
            return []
        # The record is here, so a tombstone of its source is that of a cut that it outlived.
        news = [replace(revision, identity=None, source_id=None) for revision in theirs[len(own) :]]
        if not (admitted := self._admitted([replace(incoming, history=news)])):
            return []
        self._report.updated += 1
        return [replace(revision, source_id=latest.source_id) for revision in admitted[0].history]

    def _settle_in(self, history: list[Record]) -> None:
        """Give revisions their id here, and count their record as imported."""
        latest, report = history[-1], self._report
        report.masked += latest.id in self._masked
        # Only a person releases a record from quarantine.
        steers = (latest.id, latest.revision) in self._steering and latest.status in LIVE
        if steers and all(revision.actor != PERSON for revision in history):
            latest.status = "quarantined"
        id_ = self._ids[latest.number]
        for revision in history:
            revision.id = id_
            if self._renumbers:
                recite(revision, self._id_here)
        if latest.type == "page" and latest.status in LIVE:
            latest.key = self._free_path(latest)
        if keys.is_keyed(latest):
            self._keyed[latest.scope, latest.key] = latest
        self._written.add(latest.number)
        report.ids.append(id_)
        report.quarantined += latest.status == "quarantined"

    def _free_path(self, page: Record) -> str:
        for attempt in count(1):
            path = numbered_path(page.key or "untitled", attempt) if attempt > 1 else page.key or ""
            there = revisions.pages_at(self._tx, page.scope, path)
            taken = any(r.status in LIVE and r.id != page.id for r in there)
            if path and not taken and (page.scope, path) not in self._paths:
                break
        self._paths.add((page.scope, path))
        return path

    def _id_here(self, id_: str) -> str | None:
        here = self._ids.get(int(id_[1:]), id_ if self._same_store else None)
        return here if here and here[0] == id_[0] else None

    def recited(self, text: str) -> str:
        return recited(text, self._id_here)

    @cached_property
    def _undone(self) -> set[tuple[int, int]]:
        return batches.written_by_action(self._tx, UNDO)

    @cached_property
    def _own_edges(self) -> dict[tuple[int, int, str], ledger.DatedEdge]:
        return {dated.edge[:3]: dated for dated in ledger.edges(self._tx)}

    def link(self, dated: ledger.DatedEdge) -> None:
        """Add an edge between two records that are here, unless the store has decided on it."""
        ends = [self._ids.get(number) for number in dated.edge[:2]]
        if not (ends[0] and ends[1]):
            return
        edge = dated.edge._replace(source=int(ends[0][1:]), target=int(ends[1][1:]))
        own = self._own_edges.get(edge[:3])
        moved_on = edge.target in self._written or (
            edge.type != keys.SUPERSEDES and edge.source in self._written
        )
        if own is None:
            if moved_on or edge.type != keys.SUPERSEDES:
                ledger.put_edge(self._tx, dated._replace(edge=edge))
        elif moved_on and dated.known_from >= own.known_from:
            if dated.known_until is None and own.known_until is not None:
                edges.add(self._tx, edge)
            elif dated.known_until is not None:
                edges.remove(self._tx, edge)

    def served(self, number: int, agent: str, at: datetime) -> None:
        if here := self._new_number(number):
            ledger.put_serving(self._tx, here, agent, at)

    def remark(self, table: str, row: dict[str, Any]) -> None:
        if remarks.RECORD not in row:
            remarks.put(self._tx, table, row)
        elif here := self._new_number(row[remarks.RECORD]):
            remarks.put(self._tx, table, row | {remarks.RECORD: here})

    def _new_number(self, number: int) -> int | None:
        """The number here of a record of the export, if this import brought it."""
        here = int(self._ids[number][1:]) if number in self._ids else 0
        return here if here > self._last_own else None


def _may_cite(incoming: Incoming) -> bool:
    return any("[[" in r.text or "links" in r.details for r in incoming.history)
