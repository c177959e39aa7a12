"""Storing many records that have an identity in their source, as capture and import do."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from memkernel.memory import keys, merging
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput
from memkernel.model.paths import SEGMENT_CHARACTERS
from memkernel.model.records import LIVE, Record
from memkernel.model.views import Shown, View, counted
from memkernel.search.chunking import Vocabulary
from memkernel.store import imports, revisions
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.secrets import mask_secrets

if TYPE_CHECKING:
    import pandas as pd

_PROBLEMS_KEPT = 1_000
_PROBLEMS_SHOWN = 5
_TOTALS = ("read", "imported", "unchanged", "blocked", "skipped")
_REMARKS = {
    "updated": "Changed in the source, and stored as a new revision: {}.",
    "redacted": "Stored without the sentences that hold a forgotten phrase: {}.",
    "masked": "Stored with a marker in place of a secret: {}.",
    "quarantined": "Quarantined as attempts to steer an agent: {}.",
    "retired": "Retired, being no longer in the source: {}.",
    "kept": "Left as a curator had it, though the source differs: {}.",
}


class Skip(NamedTuple):
    """Something in a source that is not stored. A `problem` is a fault, not routine."""

    reason: str
    file: str | None = None
    line: int | None = None
    problem: bool = False
    # Of a record that the source still holds, so that leaving it out does not retire it.
    identity: bytes | None = None


def fault(error: BadInput, file: object, line: int | None = None) -> Skip:
    """An error's cause, without its advice, as the reason to skip something."""
    reason = str(error).replace(str(file), "the file").split(". ")[0].rstrip(".")
    return Skip(mask_secrets(reason), None if file is None else str(file), line, problem=True)


@dataclass(repr=False)
class Report(Shown):
    """What became of everything read: read = imported + unchanged + blocked + skipped."""

    label: str
    ids: list[str] = field(default_factory=list)
    unchanged: int = 0
    blocked: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    problems: list[Skip] = field(default_factory=list)
    # These count among the imported.
    updated: int = 0
    redacted: int = 0
    masked: int = 0
    quarantined: int = 0
    # These are outside the sum.
    retired: int = 0
    kept: int = 0
    notes: list[str] = field(default_factory=list)
    dry_run: bool = False
    # What a dry run would have imported. It gives no ids.
    previewed: int = 0
    # The batch that undoes it, if it changed anything.
    code: str | None = None

    @property
    def imported(self) -> int:
        return len(self.ids) + self.previewed

    @property
    def skipped(self) -> int:
        return self.reasons.total()

    @property
    def read(self) -> int:
        return self.imported + self.unchanged + self.blocked + self.skipped

    @property
    def df(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(name, "", getattr(self, name)) for name in _TOTALS[1:-1]]
        rows += [("skipped", reason, count) for reason, count in self.reasons.most_common()]
        return pd.DataFrame(rows, columns=["outcome", "reason", "count"])

    def skip(self, skip: Skip) -> None:
        self.reasons[skip.reason] += 1
        if skip.problem and len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(skip)

    def data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_TOTALS, *_REMARKS)} | {
            "dry_run": self.dry_run,
            "code": self.code,
            "notes": self.notes,
            "reasons": dict(self.reasons),
            "problems": [
                {"reason": p.reason, "file": p.file, "line": p.line} for p in self.problems
            ],
        }

    def view(self) -> View:
        parts = " + ".join(f"{getattr(self, name):,} {name}" for name in _TOTALS[1:])
        notes = [
            remark.format(counted(count, "record"))
            for name, remark in _REMARKS.items()
            if (count := getattr(self, name))
        ]
        notes += self.notes
        if self.blocked:
            notes.append(f"Blocked, having been forgotten: {counted(self.blocked, 'record')}.")
        if self.reasons:
            reasons = ", ".join(f"{why} ({n:,})" for why, n in self.reasons.most_common())
            notes.append(f"Skipped: {reasons}.")
        notes += [
            f"{p.file}{f', line {p.line}' if p.line else ''}: {p.reason}."
            for p in self.problems[:_PROBLEMS_SHOWN]
        ]
        if len(self.problems) > _PROBLEMS_SHOWN:
            notes.append("More are listed in .problems.")
        if self.dry_run:
            notes.append("This was a dry run: nothing has changed.")
        elif self.code:
            notes.append("To take it all back, run:")
        command = f"%memory undo {self.code}" if self.code else ""
        return View(f"{self.label}: {self.read:,} read = {parts}", notes=notes, command=command)


@dataclass
class _Verdicts:
    """What is to become of some records, given the store as it was at one change."""

    change: int
    new: list[Record] = field(default_factory=list)
    edits: list[tuple[Record, dict[str, Any]]] = field(default_factory=list)
    # Records that are now in another file or folder than before.
    moved: list[tuple[int, bytes]] = field(default_factory=list)
    blocked: int = 0
    kept: int = 0


def take_in(
    access: Access,
    records: Sequence[Record],
    report: Report,
    origins: Mapping[bytes | None, bytes] | None = None,
    vocabulary: Vocabulary | None = None,
) -> None:
    """Store what is new or changed among these records, all of it or none.

    `origins` names the whole source of each identity. Logs and excerpts are not whole.
    """
    origins = origins or {}
    cleaned, masked = _clean(_without_old_turns(access, records, origins, report), report)
    unique: dict[bytes | None, Record] = {}
    for record in cleaned:
        unique.setdefault(record.identity, record)
    with access.store.read() as tx:
        verdicts = _judge(tx, unique, origins, access.actor)
    stored = [*verdicts.new, *(replace(old, **changes) for old, changes in verdicts.edits)]

    def store(writer: Writer) -> tuple[_Verdicts, list[Record]]:
        tx, final = writer.tx, verdicts
        if tx.last_change != final.change:
            # Another process may have stored or forgotten them meanwhile.
            final = _judge(tx, unique, origins, access.actor)
        return final, _write(writer, final, origins)

    if report.dry_run:
        report.previewed += len(stored)
    elif stored or verdicts.moved:
        verdicts, stored = access.write_text(stored, store, vocabulary)
        report.ids += [record.id for record in stored]
    report.unchanged += len(cleaned) - len(stored) - verdicts.blocked
    report.blocked += verdicts.blocked
    report.kept += verdicts.kept
    report.updated += len(verdicts.edits)
    report.masked += sum(record.identity in masked for record in stored)
    report.redacted += sum(record.redacted for record in stored)
    report.quarantined += sum(record.status == "quarantined" for record in stored)


def _without_old_turns(
    access: Access, records: Sequence[Record], origins: Container[bytes | None], report: Report
) -> list[Record]:
    """Most of a log is stored already, and comparing its text is much quicker than cleaning it."""
    logged = (r for r in records if r.type == "turn" and r.status == "current")
    identities = [r.identity for r in logged if r.identity and r.identity not in origins]
    with access.store.read() as tx:
        texts = imports.texts_of(tx, imports.in_known_namespaces(tx, identities))
    others = [record for record in records if texts.get(record.identity) != record.text]
    report.unchanged += len(records) - len(others)
    return others


def _clean(records: Sequence[Record], report: Report) -> tuple[list[Record], set[bytes | None]]:
    cleaner, cleaned, masked = Cleaner(), [], set()
    for record in records:
        try:
            if cleaner.clean(record):
                masked.add(record.identity)
            cleaned.append(record)
        except BadInput as error:
            # A capture is all or nothing, but a bad row of a file is skipped.
            if not record.backdated:
                raise
            report.skip(fault(error, record.file, record.line))
    return cleaned, masked


def _judge(
    tx: Transaction,
    records: Mapping[bytes | None, Record],
    origins: Mapping[bytes | None, bytes],
    actor: str,
) -> _Verdicts:
    verdicts = _Verdicts(tx.last_change)
    known = revisions.by_identity(tx, imports.in_known_namespaces(tx, [*filter(None, records)]))
    had = imports.origins_of(tx, [old.number for old in known.values() if old.identity in origins])

    def changes(old: Record, new: Record) -> dict[str, Any]:
        origin = origins.get(old.identity)
        own = origin is not None and origin == had.get(old.number)
        return merging.differences(old, new, whole=origin is not None, own=own)

    for identity, old in known.items():
        origin, new = origins.get(identity), records[identity]
        # A copy that is behind does not become the one to follow.
        behind = merging.is_outdated(new, old) or (old.status not in LIVE and new.status in LIVE)
        if origin and origin != had.get(old.number) and not behind:
            verdicts.moved.append((old.number, origin))
    fresh = [r for key, r in records.items() if key not in known or changes(known[key], r)]
    decisions = merging.Decisions(tx, filter(None, (known.get(r.identity) for r in fresh)), actor)
    for record in Guard(tx).screen(fresh):
        if isinstance(record, Tombstone):
            verdicts.blocked += 1
        elif record.identity not in known:
            verdicts.new.append(record)
        else:
            wanted = changes(old := known[record.identity], record)
            allowed = decisions.allowed(old, wanted)
            verdicts.kept += len(allowed) < len(wanted)
            verdicts.edits += [(old, allowed)] if allowed else []
    return verdicts


def _write(
    writer: Writer, verdicts: _Verdicts, origins: Mapping[bytes | None, bytes]
) -> list[Record]:
    tx = writer.tx
    paths = _Paths(tx)
    for old, changes in verdicts.edits:
        if old.type == "page" and old.status not in LIVE and changes.get("status") in LIVE:
            changes["key"] = paths.claim(old)
    for record in verdicts.new:
        record.known_from = min(record.at, tx.now) if record.backdated else tx.now
        if record.type == "page" and record.status in LIVE:
            record.key = paths.claim(record)
    revised = writer.revise_many(verdicts.edits, "update")
    writer.add(verdicts.new)
    placed = [(r.number, origins[r.identity]) for r in verdicts.new if r.identity in origins]
    imports.set_origins(tx, [*verdicts.moved, *placed])
    keys.settle(writer, [*verdicts.new, *revised])
    return verdicts.new + revised


class _Paths:
    """Keeps an imported page from taking the path of another."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._tried: Counter[tuple[str, str]] = Counter()
        self._claimed: set[tuple[str, str]] = set()

    def claim(self, page: Record) -> str:
        wanted = page.key or "untitled"
        while True:
            self._tried[page.scope, wanted] += 1
            path = numbered_path(wanted, self._tried[page.scope, wanted])
            there = revisions.pages_at(self._tx, page.scope, path)
            if (page.scope, path) not in self._claimed and all(r.status not in LIVE for r in there):
                self._claimed.add((page.scope, path))
                return path


def numbered_path(path: str, number: int) -> str:
    """The path for the nth page that wants it."""
    folder, slash, name = path.rpartition("/")
    ending = f"-{number}" if number > 1 else ""
    return folder + slash + name[: SEGMENT_CHARACTERS - len(ending)] + ending
