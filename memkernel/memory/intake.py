"""Storing many records that have an identity in their source, as capture and import do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model.records import LIVE, Record
from memkernel.model.views import Shown, View, counted
from memkernel.store import revisions
from memkernel.store.tombstones import Tombstone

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
}


class Skip(NamedTuple):
    """Something in a source that is not stored. A `problem` is a fault, not routine."""

    reason: str
    file: str | None = None
    line: int | None = None
    problem: bool = False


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
    notes: list[str] = field(default_factory=list)

    @property
    def imported(self) -> int:
        return len(self.ids)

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
        return View(f"{self.label}: {self.read:,} read = {parts}", notes=notes)


def take_in(access: Access, records: Sequence[Record], report: Report) -> None:
    """Store what is new or changed among these records, all of it or none."""
    with access.store.read() as tx:
        known = revisions.by_identity(tx, [r.identity for r in records if r.identity])
    cleaner = Cleaner()
    masked = {record.identity for record in records if cleaner.clean(record)}
    unique: dict[bytes | None, Record] = {}
    for record in records:
        unique.setdefault(record.identity, record)
    fresh = [
        r for r in unique.values() if r.identity not in known or known[r.identity].text != r.text
    ]
    report.unchanged += len(records) - len(fresh)
    if not fresh:
        return
    stored = access.write_text(fresh, lambda writer: _store(writer, fresh, report))
    report.ids += [record.id for record in stored]
    report.masked += sum(record.identity in masked for record in stored)
    report.redacted += sum(record.redacted for record in stored)
    report.quarantined += sum(record.status == "quarantined" for record in stored)


def _store(writer: Writer, records: list[Record], report: Report) -> list[Record]:
    tx = writer.tx
    # Read again under the lock: another process may have stored or forgotten them meanwhile.
    known = revisions.by_identity(tx, [r.identity for r in records if r.identity])
    new, revised = [], []
    for record in Guard(tx).screen(records):
        if isinstance(record, Tombstone):
            report.blocked += 1
        elif (old := known.get(record.identity)) is None:
            record.known_from = min(record.at, tx.now) if record.backdated else tx.now
            new.append(record)
        elif old.text == record.text:
            report.unchanged += 1
        else:
            # A status that the curator chose is kept, unless the new text needs quarantine.
            keeps = old.status not in LIVE and record.status != "quarantined"
            status = old.status if keeps else record.status
            changes = {"text": record.text, "status": status, "redacted": record.redacted}
            if not record.backdated:
                changes |= {name: getattr(record, name) for name in ("speaker", "tags", "extra")}
            revised.append(writer.revise(old, "update", **changes))
    writer.add(new)
    report.updated += len(revised)
    return new + revised
