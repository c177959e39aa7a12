"""Backing a store up, and going back to a backup without bringing back what was forgotten."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from memkernel.curation import copies, forgetting
from memkernel.curation.erasure import Erasure
from memkernel.curation.findings import Item
from memkernel.curation.publishing import Contents, Exported, checked_path, is_store, publish_file
from memkernel.memory import register
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.model.views import Cells, Shown, View, counted, some_ids
from memkernel.store import backups, ledger, plans, receipts, revisions, spaces, tombstones, written
from memkernel.store.store import RESTORE_PLAN, Transaction

_EFFECTS = {
    "lost": "lost, being newer than the backup",
    "reverted": "put back as in the backup",
    "added": "brought in from the backup",
    "withheld": "still forgotten, in whole or in part",
}


def back_up(access: Access, path: object, *, overwrite: bool) -> Exported:
    if access.store.moment:
        raise BadInput(
            "A backup is of the present, which a view of the past does not have. "
            "Use the store that it came from, or export the view."
        )
    access.scribe.try_flush()

    def write(file: Path) -> Contents:
        try:
            backups.write(access.store, file)
        except backups.FileError as error:
            raise BadInput(
                f"The backup could not be written ({error}). Check the free space and try again."
            ) from None
        numbers = backups.numbers(file)
        return Contents(len(numbers), numbers)

    done = publish_file(access, copies.BACKUP, path, write, overwrite=overwrite)
    with access.store.read() as tx:
        others = spaces.others(tx)
    if others and not access.store.driver.is_file:
        return replace(done, notes=[*done.notes, f"It holds the space {tx.space_name} alone."])
    # A file's backup holds its other spaces too, so their forgets must know of it.
    for space in others:
        with access.beside(space).write() as other:
            register.note(other, copies.BACKUP, done.path, backups.numbers(done.path))
    return done


@dataclass(frozen=True, repr=False)
class Restore(Shown):
    """What restoring a backup would do, or did. The lists hold ids."""

    code: str
    lost: list[str]
    reverted: list[str]
    added: list[str]
    withheld: list[str]
    applied: bool
    _apply: Callable[[str], "Restore"] = field(compare=False)

    @property
    def question(self) -> str | None:
        """What the command asks at a terminal."""
        return None if self.applied else "Or go back to the backup now?"

    def apply(self) -> "Restore":
        """Replace the store's records with the backup's."""
        return self._apply(self.code)

    def data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("code", "applied", *_EFFECTS)}

    def view(self) -> View:
        rows: Cells = [
            [counted(len(ids), "record"), effect, some_ids(ids)]
            for name, effect in _EFFECTS.items()
            if (ids := getattr(self, name))
        ]
        same = [] if rows else ["The store and the backup have the same records."]
        if self.applied:
            return View("Restored the backup", ["", "", ""], rows, same)
        notes = [*same, "Nothing has changed yet, and a restore cannot be undone. To go on, run:"]
        command = f"%memory restore --confirm {self.code}"
        return View(f"Plan {self.code}: restore a backup", ["", "", ""], rows, notes, command)


@dataclass
class _Effects:
    lost: list[str]
    reverted: list[str]
    added: list[str]
    withheld: list[str]


class _Rollback:
    """Compares a store with a backup in memory, and repeats on it the forgets that it missed."""

    def __init__(self, tx: Transaction, backup: Transaction) -> None:
        self._backup = backup
        self._ours, self._theirs = backups.outlines(tx), backups.outlines(backup)
        self._refuse_another_store(tx)
        self._shared = backups.shared_changes(tx, backup)
        self._ring, self._tombstones = tombstones.key_ring(backup), tombstones.every(backup)
        self._withheld = self._forget_again(tx)

    def _refuse_another_store(self, tx: Transaction) -> None:
        secrets = [{key.secret for key in tombstones.key_ring(t)} for t in (tx, self._backup)]
        both = self._ours.keys() & self._theirs.keys()
        clash = any(self._ours[number].birth != self._theirs[number].birth for number in both)
        if ledger.last_number(tx) and (clash or secrets[0].isdisjoint(secrets[1])):
            raise BadInput(
                "That is a backup of another store, whose ids mean other records. Nothing was "
                "changed. Restore it into a new store (--create); to merge the two, export that "
                "one and import it here."
            )

    def _forget_again(self, tx: Transaction) -> list[str]:
        backup, ours, theirs = self._backup, self._ours, self._theirs
        ring = tombstones.key_ring(tx)
        joined = tombstones.join_ring(backup, [key.secret for key in ring])
        ids = dict(zip((key.id for key in ring), joined, strict=True))
        missed = {t._replace(key_id=ids[t.key_id]) for t in tombstones.every(tx)}
        missed -= self._tombstones.keys()
        tombstones.add(backup, missed)
        receipts.keep(backup, ((n, d) for n, own in receipts.kept(tx).items() for d in own))
        # Words that the store still has are not being brought back.
        returning = {n for n, o in theirs.items() if n not in ours or o.words - ours[n].words}
        # The log also knows of what was forgotten and later unblocked.
        erased = returning & backups.logged(tx, "forget") - ours.keys()
        cut = returning & backups.logged(tx, "redact", "relabel", after=self._shared)
        erased |= cut - ours.keys()
        found = forgetting.repeat(backup, missed, returning - erased, surviving=ours)
        found.items += [Item(r, "erase") for r in revisions.latest(backup, erased).values()]
        Erasure(backup, found, "").run(backup)
        touched = {c.record for c in backup.changes_since(backup.state.last_change) if c.record}
        self._theirs = {n: o for n, o in theirs.items() if n not in touched}
        self._theirs |= backups.outlines(backup, touched)
        # Where the cut could not be repeated exactly, the record stays as the store has it.
        for number in cut & ours.keys():
            if number not in self._theirs or self._theirs[number].words - ours[number].words:
                self._theirs[number] = ours[number]
        withheld = {item.record.number: item.id for item in found.items}
        withheld |= {n: r.id for n, r in revisions.latest(tx, cut).items()}
        return [withheld[number] for number in sorted(withheld)]

    def effects(self, tx: Transaction) -> _Effects:
        ours, theirs = self._ours, self._theirs
        reverted = {n for n in ours.keys() & theirs.keys() if ours[n].latest != theirs[n].latest}
        own, other = ledger.ids(tx), ledger.ids(self._backup)
        return _Effects(
            lost=[own[number] for number in sorted(ours.keys() - theirs.keys())],
            reverted=[own[number] for number in sorted(reverted)],
            added=[other[number] for number in sorted(theirs.keys() - ours.keys())],
            withheld=self._withheld,
        )

    def carry_out(self, tx: Transaction) -> None:
        backup, ours, theirs = self._backup, self._ours, self._theirs
        joined = tombstones.join_ring(tx, [key.secret for key in self._ring])
        ids = dict(zip((key.id for key in self._ring), joined, strict=True))
        # Those of the store's own plans are here already, unless a person has lifted them.
        own = ledger.applied_plans(tx)
        theirs_alone = {t: at for t, at in self._tombstones.items() if t.plan not in own}
        tombstones.add_dated(
            tx, {t._replace(key_id=ids[t.key_id]): at for t, at in theirs_alone.items()}
        )
        changed = {n for n in ours.keys() | theirs.keys() if ours.get(n) != theirs.get(n)}
        backups.replace_records(tx, backup, changed)
        backups.replace_rest(tx, backup)
        backups.merge_log(tx, backup, self._shared)
        tx.log(backups.RESTORED, [*sorted(changed & ours.keys()), None])
        # What is lost must leave the files too: no later forget could find it.
        tx.schedule_erasure()
        if changed & ours.keys():
            written.doubt_all(tx)


@contextmanager
def _staged(access: Access, path: Path) -> Iterator[Transaction]:
    with backups.staged(path, access.store) as store, store.write(access.actor) as backup:
        yield backup


def preview(access: Access, given: object) -> Restore:
    path = checked_path(given)
    if not path.is_file():
        raise NotFound(f"There is no backup at {path}. Check the path.")
    if is_store(access, path):
        raise BadInput(f"{path} is the store itself. Give the path of a backup.")
    stamp = written.stamp(path)
    with _staged(access, path) as backup, access.store.read() as tx:
        effects = _Rollback(tx, backup).effects(tx)
        seen = backups.last_edit(tx)
    with access.write() as tx:
        # A plan holds no text, and a path may; the register is cleaned by every forget.
        known = copies.at(tx, path)
        file = known.entry.id if known else register.note(tx, copies.BACKUP, path)
        code = plans.save(tx, RESTORE_PLAN, {"file": file, "stamp": stamp, "seen": seen})
    return _shown(access, code, effects, applied=False)


def apply(access: Access, code: str) -> Restore:
    with access.store.read() as tx:
        path, code = _planned_backup(tx, code), plans.load(tx, code).code
    with _staged(access, path) as backup:
        # Comparing takes longest, so it is done before the lock is taken.
        with access.store.read() as tx:
            rollback = _Rollback(tx, backup)
            effects = rollback.effects(tx)
        with access.write() as tx:
            _planned_backup(tx, code)
            plans.finish(tx, code, {})
            rollback.carry_out(tx)
    access.store.finish_erasure()
    access.indexer.wake()
    return _shown(access, code, effects, applied=True)


def _planned_backup(tx: Transaction, code: str) -> Path:
    plan = plans.claim(tx, code)
    if plan.action != RESTORE_PLAN:
        raise BadInput(f"Plan {plan.code} does not restore a backup. Check the code.")
    body = plan.body
    path = next((copy.path for copy in copies.present(tx) if copy.entry.id == body["file"]), None)
    if path and written.stamp(path) == body["stamp"] and backups.last_edit(tx) == body["seen"]:
        return path
    raise Stale(
        f"Plan {code} is stale: the store or the backup has changed since the preview. "
        "Nothing was changed. Make a new preview."
    )


def _shown(access: Access, code: str, effects: _Effects, *, applied: bool) -> Restore:
    return Restore(code, **asdict(effects), applied=applied, _apply=lambda c: apply(access, c))
