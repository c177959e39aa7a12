"""Storing what readers yield: in batches, then the edges, then what the sources have lost."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from memkernel.formats.reading import Deleted, Item, Partial, Relation, Skip, Votes
from memkernel.memory import keys, merging
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, take_in
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.model.views import counted
from memkernel.search.chunking import Vocabulary
from memkernel.store import edges, imports, ledger, overviews, revisions
from memkernel.store.store import Transaction

DELETED = "deleted in the source"

_REPEATED = Skip("repeated in this import")
# Other writers wait for the lock while a batch is stored.
_BATCH_RECORDS = 20_000
_BATCH_CHARACTERS = 10_000_000
# How much of one source is held in memory until it is known to be sound.
_HELD_OF_LOG = 5_000
_HELD_ITEMS = 100_000
_HELD_CHARACTERS = 50_000_000


@dataclass
class _Origin:
    """A source that holds all that it has not deleted."""

    digest: bytes
    faulty: bool = False
    scopes: set[str] = field(default_factory=set)


def sound(read: Callable[[], Iterable[Item]]) -> Iterable[Item]:
    """What a reader yields. If it refuses its source, it does so here, before any is stored.

    The exception is a long log, whose lines do not depend on each other.
    """
    items = iter(read())
    held, characters = list(islice(items, 1)), 0
    is_log = bool(held) and isinstance(held[0], Partial)
    most = _HELD_OF_LOG if is_log else _HELD_ITEMS
    for item in items:
        held.append(item)
        if type(item) is Record:
            characters += len(item.text)
        if len(held) > most or characters > _HELD_CHARACTERS:
            if is_log:
                return chain(held, items)
            held.clear()
            for _ in items:
                pass
            return read()
    return held


class Storing:
    """One import. Each batch is a transaction, so stopping anywhere leaves whole records."""

    def __init__(self, access: Access, report: Report, scope: str | None) -> None:
        self._access, self._report, self._scope = access, report, scope
        self._records: list[Record] = []
        self._characters = 0
        self._vocabulary = Vocabulary()
        self._origin_of: dict[bytes | None, bytes] = {}
        self._origins: list[_Origin] = []
        # A hash of each record's text. Of a log's many turns, only a hash of the identity.
        self._seen: dict[bytes | None, int | None] = {}
        self._logged: set[int] = set()
        self._deleted: dict[bytes, bytes] = {}
        self._relations: list[Relation] = []
        self._votes: list[Votes] = []
        with access.store.read() as tx:
            self._last_before = ledger.last_number(tx)

    def add(self, items: Iterable[Item], location: object | None) -> None:
        """Take one source's items. With no location, it is never taken to have lost any."""
        origin = None if location is None else _Origin(self._digest("origin", str(location)))
        for item in items:
            if isinstance(item, Skip):
                self._report.skip(item)
                if origin:
                    origin.faulty |= item.problem
                    self._seen.setdefault(item.identity)
            elif isinstance(item, Record):
                self._add_record(item, origin)
            elif isinstance(item, Partial):
                origin = None
                if item.warning and item.warning not in self._report.notes:
                    self._report.notes.append(item.warning)
            elif isinstance(item, Deleted):
                if not item.was_read:
                    self._report.skip(Skip(DELETED))
                self._deleted[self._digest("deleted", item.identity)] = item.identity
            elif isinstance(item, Relation):
                self._relations.append(item)
            else:
                self._votes.append(item)
        self._origins += [origin] if origin else []

    def _add_record(self, record: Record, origin: _Origin | None) -> None:
        if not (record.identity and record.backdated):
            raise BadInput("Its reader gave a record not made by imported(). Tell its author.")
        record.scope = self._scope or record.scope
        if repeated := self._repetition(record, logged=not origin and record.type == "turn"):
            self._report.skip(repeated)
            return
        if origin:
            self._origin_of[record.identity] = origin.digest
            origin.scopes.add(record.scope)
        self._records.append(record)
        self._characters += len(record.text)
        if len(self._records) >= _BATCH_RECORDS or self._characters >= _BATCH_CHARACTERS:
            self._flush()

    def _repetition(self, record: Record, *, logged: bool) -> Skip | None:
        """The first of an identity stands, or two copies would undo each other at every import."""
        if (earlier := self._seen.get(record.identity)) is not None:
            if earlier == hash(record.text):
                return _REPEATED
            return Skip("an earlier record has this id", record.file, record.line, problem=True)
        if not logged:
            self._seen[record.identity] = hash(record.text)
        elif (mark := hash(record.identity)) in self._logged:
            return _REPEATED
        else:
            self._logged.add(mark)
        return None

    def _digest(self, kind: str, value: str | bytes) -> bytes:
        return self._access.ring[0].digest(kind, value)

    def _flush(self) -> None:
        records, origins = self._records, self._origin_of
        self._records, self._origin_of, self._characters = [], {}, 0
        take_in(self._access, self._not_deleted(records), self._report, origins, self._vocabulary)

    def _not_deleted(self, records: list[Record]) -> list[Record]:
        """An older copy of a source still holds what the source has since deleted."""
        with self._access.store.read() as tx:
            if not (self._deleted or imports.any_deletions(tx)):
                return records
            marks = [self._marks(record.identity or b"") for record in records]
            deleted = imports.deletions_among(tx, set().union(*marks)) | self._deleted.keys()
        kept = [r for r, own in zip(records, marks, strict=True) if own.isdisjoint(deleted)]
        self._report.reasons += Counter({DELETED: len(records) - len(kept)})
        return kept

    def _marks(self, identity: bytes) -> set[bytes]:
        return {self._digest("deleted", i) for i in (identity, imports.namespace_of(identity))}

    def finish(self, root: object | None = None, present: Iterable[object] | None = None) -> None:
        """`present` is everything that is now under the `root` folder, if that is known."""
        self._flush()
        if not (self._origins or self._deleted or self._relations or self._votes or present):
            return
        dry_run = self._report.dry_run
        with self._access.store.read() if dry_run else self._access.write() as tx:
            lost = self._lost(tx)
            if root is not None:
                under = self._digest("root", str(root))
                lost |= self._vanished(tx, under, present)
                if not dry_run:
                    imports.add_origins_under(tx, under, (o.digest for o in self._origins))
            retiring = self._retirements(tx, lost)
            if not dry_run:
                imports.add_deletions(tx, self._deleted)
                writer = Writer(tx)
                keys.settle(writer, writer.revise_many(retiring, "retire"))
                self._connect(tx)
        self._report.retired += len(retiring)

    def _lost(self, tx: Transaction) -> set[int]:
        lost = {n for own in self._deleted.values() for n in imports.numbers_starting(tx, own)}
        doubtful = 0
        for origin in self._origins:
            held = [r for r in imports.held_by(tx, origin.digest) if r[0] <= self._last_before]
            absent = {number for number, identity, _ in held if identity not in self._seen}
            # With no record and no scope in common, it is another export under the same name.
            replaced = len(absent) == len(held) and origin.scopes.isdisjoint(row[2] for row in held)
            if origin.faulty:
                doubtful += len(absent - lost)
            elif not (replaced and origin.scopes):
                lost |= absent
            elif not self._report.dry_run:
                imports.drop_origins(tx, absent)
        if doubtful:
            self._report.notes.append(
                f"Not retired, since a faulty line may hide them: {counted(doubtful, 'record')} "
                "that the source had before."
            )
        return lost

    def _vanished(self, tx: Transaction, root: bytes, present: Iterable[object] | None) -> set[int]:
        if present is None or not (before := imports.origins_under(tx, root)):
            return set()
        gone = before - {self._digest("origin", str(location)) for location in present}
        held = (row for origin in gone for row in imports.held_by(tx, origin))
        return {number for number, identity, _ in held if identity not in self._seen}

    def _retirements(self, tx: Transaction, numbers: set[int]) -> list[revisions.Edit]:
        records = [r for r in revisions.latest(tx, numbers).values() if r.status != "retired"]
        decisions, change = merging.Decisions(tx, records), {"status": "retired"}
        retiring = [record for record in records if decisions.allowed(record, change)]
        self._report.kept += len(records) - len(retiring)
        return [(record, change) for record in retiring]

    def _connect(self, tx: Transaction) -> None:
        ends = [end for relation in self._relations for end in relation[:2]]
        numbers = imports.numbers_of(tx, {*ends, *(votes.identity for votes in self._votes)})
        # An end is missing if it was forgotten or skipped.
        wanted = {
            (numbers[r.source], numbers[r.target], r.type): r
            for r in self._relations
            if r.source in numbers and r.target in numbers and r.source != r.target
        }
        stored = overviews.edges_from(tx, {source for source, _, _ in wanted})
        weights = {edge[:3]: edge[3] for edge in stored}
        replaced = revisions.latest(tx, {to for _, to, type_ in wanted if type_ == keys.SUPERSEDES})
        added, ended = [], []
        for link, relation in wanted.items():
            # A curator may have restored what the source replaced.
            overruled = link[2] == keys.SUPERSEDES and replaced[link[1]].status != "superseded"
            if relation.ended and link in weights:
                ended.append(edges.Edge(*link))
            elif not (relation.ended or overruled) and weights.get(link) != relation.weight:
                added.append(edges.Edge(*link, relation.weight))
        edges.remove_many(tx, ended)
        edges.add_many(tx, added)
        if added or ended:
            tx.log("link", [None])
        for votes in self._votes:
            if votes.identity in numbers:
                imports.raise_votes(tx, numbers[votes.identity], votes.ups, votes.downs)
