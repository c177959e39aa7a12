"""A run of changes that can be undone as one.

    recording = Recording(access, "import")
    ...  # any number of writes through recording.access
    batch = recording.batch()

Revisions written through `Writer` or `store.revisions`, and edges through `store.edges`, are
noted as they are logged. An import needs to do nothing special after an undo: a withdrawn record
is not found by its identity, and `Writer.add` brings it back under its old id.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memkernel.curation import copies, reversal
from memkernel.curation.publishing import Contents, Exported, publish_file
from memkernel.curation.spreadsheets import write_id_list
from memkernel.memory.access import Access
from memkernel.memory.changes import UNDO
from memkernel.memory.writer import Writer
from memkernel.model.clock import from_micros
from memkernel.model.errors import BadInput, NotFound, Stale, StoreError, after
from memkernel.model.records import PERSON, Records
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Shown, View, counted, local_time
from memkernel.store import batches, edges, plans, revisions
from memkernel.store.batches import OpenBatch, SavedBatch
from memkernel.store.bulk import collecting_rarely
from memkernel.store.store import Transaction

if TYPE_CHECKING:
    import pandas as pd

_FACTS = ("code", "action", "actor", "at", "count", "undone")


@dataclass(frozen=True, repr=False)
class Batch(Shown):
    """Changes that were made together. It holds no memory text."""

    code: str
    action: str
    actor: str
    at: datetime
    # How many records it wrote.
    count: int
    undone: bool
    last_change: int
    _access: Access = field(compare=False)
    # What it did, in words. Known only to the call that made it.
    summary: str = field(default="", compare=False)
    # Of an undo: why each of these ids was left as it is, and how many records were forgotten.
    conflicts: Mapping[str, str] = field(default_factory=dict, compare=False)
    forgotten: int = field(default=0, compare=False)

    def undo(self) -> "Batch":
        """Take the batch back, keeping later edits. The undo is itself a batch."""
        return undo(self._access, self)

    @property
    def records(self) -> Records:
        """The records that it wrote, as they are now."""
        with self._access.store.read() as tx:
            found = revisions.latest(tx, batches.written(tx, _require(tx, self.code)))
        return Records(found[number] for number in sorted(found))

    @property
    def ids(self) -> list[str]:
        return [record.id for record in self.records]

    @property
    def df(self) -> "pd.DataFrame":
        return self.records.df

    def export_ids(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Exported:
        """List its records as `export(format="ids")` does, to repeat the change upstream."""

        def write(file: Path) -> Contents:
            return write_id_list(file, self._access.clock.zone, self.records)

        return publish_file(self._access, copies.ID_LIST, path, write, overwrite=overwrite)

    def data(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in _FACTS}
        return facts | {"conflicts": dict(self.conflicts), "forgotten": self.forgotten}

    def view(self) -> View:
        rows: Cells = [[*conflict] for conflict in list(self.conflicts.items())[:ROWS_SHOWN]]
        headline = f"Batch {self.code}: "
        headline += self.summary or f"{self.action}, {counted(self.count, 'record')}"
        notes = []
        if len(self.conflicts) > ROWS_SHOWN:
            notes.append(f"Showing {ROWS_SHOWN} of {len(self.conflicts):,}. All are in .conflicts.")
        if self.forgotten:
            notes.append(
                f"Forgotten since, and gone for good: {counted(self.forgotten, 'record')}."
            )
        notes.append("It has been undone." if self.undone else "To take it back, run:")
        command = "" if self.undone else f"%memory undo {self.code}"
        return View(headline, ["left alone", "because"], rows, notes, command)


class Batches(Listing[Batch]):
    frame_columns = _FACTS

    def _row(self, item: Batch) -> dict[str, Any]:
        return {name: getattr(item, name) for name in _FACTS}

    def view(self) -> View:
        rows: Cells = [
            [
                *(b.code, local_time(b.at, b._access.clock.zone), b.actor, b.action),
                *(f"{b.count:,}", "undone" if b.undone else ""),
            ]
            for b in self[:ROWS_SHOWN]
        ]
        headline = f"{len(self):,} {'batch' if len(self) == 1 else 'batches'}, newest first"
        columns = ["code", "when", "by", "action", "records", ""]
        return View(headline if self else "No batches yet", columns, rows, self._cut_note())


class Recording:
    """Makes one batch of whatever is written through its `access`.

    `action` is one of our own words, never a name from the data. A plan passes its `code` on.
    """

    def __init__(self, access: Access, action: str, code: str | None = None) -> None:
        self._plain, self._open = access, OpenBatch(action, code)
        self.access = replace(access, batch=self._open)

    def batch(self) -> Batch | None:
        """The batch so far, or None if nothing was changed. Call it outside a transaction."""
        try:
            with self._plain.store.read() as tx:
                saved = batches.find(tx, self._open.code or "")
                return saved and _described(self._plain, tx, saved)
        except StoreError as error:
            if not (code := self._open.code):
                raise
            raise after(error, f"What was done is stored, as batch {code}.") from None


def _described(access: Access, tx: Transaction, saved: SavedBatch) -> Batch:
    return Batch(
        code=saved.code,
        action=saved.action,
        actor=saved.actor,
        at=from_micros(saved.at).astimezone(tx.zone),
        count=batches.count_records(tx, saved),
        undone=saved.undone_by is not None,
        last_change=saved.last_change,
        _access=access,
    )


def listing(access: Access) -> Batches:
    with access.store.read() as tx:
        return Batches(_described(access, tx, saved) for saved in reversed(batches.every(tx)))


def _require(tx: Transaction, given: object) -> SavedBatch:
    # An import's report has its batch, and a batch or an applied plan has its code.
    given = getattr(given, "batch", given)
    code = getattr(given, "code", given)
    if not (isinstance(code, str) and plans.CODE.fullmatch(code := code.strip().lower())):
        raise BadInput("That is not a batch. Give one, or its code: `%memory batches` lists them.")
    if saved := batches.find(tx, code):
        return saved
    raise NotFound(
        f"This store has no batch {code}. `%memory batches` lists them. A forget is not a batch, "
        "and cannot be undone."
    )


def _to_undo(tx: Transaction, given: object) -> SavedBatch:
    saved = _require(tx, given)
    if saved.undone_by is not None:
        raise Stale(f"Batch {saved.code} was already undone. Nothing more was changed.")
    return saved


@collecting_rarely()
def undo(access: Access, given: object) -> Batch:
    # Whoever made the batch, the undo is the work of the person who asks for it.
    recording = Recording(replace(access, actor=PERSON, batch=None), UNDO)
    # The records are read before the lock is taken, so that other writers wait less.
    with access.store.read() as tx:
        own = batches.written(tx, seen := _to_undo(tx, given))
        steps, before = reversal.steps_back(tx, own), tx.state
    with recording.access.write() as tx:
        saved = _to_undo(tx, given)
        if saved != seen or tx.state.epoch != before.epoch:
            own = batches.written(tx, saved)
            steps = reversal.steps_back(tx, own)
        else:
            changed = {change.record for change in tx.changes_since(before.last_change)}
            steps |= reversal.steps_back(tx, {n: own[n] for n in own if n in changed})
        added, ended = edges.of_batch(tx, saved.id)
        reversal.keep_confirmed(tx, steps)
        reversal.keep_standing_in(tx, steps)
        reversal.keep_replaced(tx, steps, added)
        reversal.keep_rules(tx, steps.values())
        batches.mark_undone(tx, saved)
        reverted = len(reversal.take(Writer(tx), steps.values(), UNDO))
        reversal.turn_edges(tx, steps, added, ended)
    access.indexer.wake()
    batch = recording.batch()
    assert batch
    conflicts = {step.record.id: step.conflict for step in steps.values() if step.conflict}
    summary = f"undid {saved.action} {saved.code} for {counted(reverted, 'record')}"
    summary += f", and left {len(conflicts):,} alone" if conflicts else ""
    return replace(batch, summary=summary, conflicts=conflicts, forgotten=len(own) - len(steps))
