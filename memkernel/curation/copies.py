"""The exports, backups and reports that are out there, and whether they hold what is forgotten."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from memkernel.curation.escapes import shows
from memkernel.memory.register import FOUND, located
from memkernel.model import disk
from memkernel.model.errors import MemkernelError
from memkernel.model.records import ID
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, local_time
from memkernel.store import backups, tombstones, written
from memkernel.store.store import Transaction
from memkernel.store.written import Written
from memkernel.text.phrases import Matcher

BACKUP = "backup"
# These list what to delete or what was, so an id in them is no copy.
ID_LIST = "list of ids"
RECEIPT = "receipt"
# A folder that a forget cleans by itself, skill by skill.
SKILLS = "skills"

_BLOCK_CHARACTERS = 2**18
_ID_IN_TEXT = re.compile(rf"\b{ID.pattern}\b", re.ASCII)


@dataclass(frozen=True)
class Copy:
    entry: Written
    # Where it really is. The entry's path has a pseudonym for each name that was forgotten.
    path: Path

    @property
    def is_untouched(self) -> bool:
        return self.entry.stamp == written.stamp(self.path)

    @property
    def needs_searching(self) -> bool:
        """Whether it may hold text that its ids do not account for.

        An outdated file has text that the store has lost, so the store cannot speak for it.
        """
        if self.entry.kind == SKILLS:
            return False
        return self.entry.runs is None or self.entry.outdated or not self.is_untouched

    @property
    def version(self) -> str:
        return f"{self.entry.id} {written.stamp(self.path)}"

    def holds(self, matcher: Matcher, erased: Collection[str] = ()) -> bool:
        """Search it for the text, and for records that are too short to know by their text."""
        ids = set() if self.entry.kind in (ID_LIST, RECEIPT) else set(erased)
        try:
            return any(
                (ids and not ids.isdisjoint(_ID_IN_TEXT.findall(text))) or shows(text, matcher)
                for text in self._texts()
            )
        except (OSError, MemkernelError):
            return True  # It cannot be seen to be free of it.

    def _texts(self) -> Iterator[str]:
        if self.entry.kind == BACKUP:
            yield from backups.texts(self.path)
            return
        for path in written.files_of(self.path):
            with path.open(encoding="utf-8", errors="replace") as file:
                last = ""
                while lines := file.readlines(_BLOCK_CHARACTERS):
                    # A phrase may run over the edge of a block.
                    yield "".join([last, *lines])
                    last = lines[-1]

    @property
    def listed(self) -> str:
        hidden = (
            " (~ stands for a forgotten name or a secret)" if self.entry.path != self.path else ""
        )
        return f"{self.entry.path}{hidden}"

    def advice(self, zone: tzinfo) -> str:
        entry = self.entry
        return (
            f"The {entry.kind} of {local_time(entry.at, zone)} still holds it: "
            f"{self.listed}. Write it again, or delete it."
        )


def present(
    tx: Transaction, *, found: bool = False, among: Collection[int] | None = None
) -> list[Copy]:
    """The files that are still where they were written, or with `found` also come across."""
    ring = tombstones.key_ring(tx)
    entries = (entry for entry in written.register(tx) if found or entry.kind != FOUND)
    copies = (Copy(e, located(e.path, ring)) for e in entries if among is None or e.id in among)
    return [copy for copy in copies if disk.may_exist(copy.path)]


def places(tx: Transaction) -> dict[int, Path]:
    ring = tombstones.key_ring(tx)
    return {e.id: located(e.path, ring) for e in written.register(tx) if e.kind == FOUND}


def at(tx: Transaction, path: Path) -> Copy | None:
    return next((copy for copy in present(tx) if copy.path == path), None)


def suspects(tx: Transaction, held_since: Mapping[int, datetime]) -> tuple[list[Copy], list[Copy]]:
    """The files that hold these records, and those that must be searched to tell."""
    holding, doubtful = [], []
    for copy in present(tx):
        entry = copy.entry
        listed = any(since <= entry.at and entry.lists(n) for n, since in held_since.items())
        if listed and copy.is_untouched:
            holding.append(copy)
        elif copy.needs_searching:
            doubtful.append(copy)
    return holding, doubtful


def exporters(tx: Transaction, numbers: Collection[int]) -> list[str]:
    """The other members who wrote files that may hold these records."""
    theirs = (e for e in written.every(tx) if e.kind not in (FOUND, ID_LIST, RECEIPT))
    return sorted(
        {e.other for e in theirs if e.other and (not e.runs or any(map(e.lists, numbers)))}
    )


class Copies(Listing[Copy]):
    frame_columns = ("kind", "path", "at", "outdated")

    def __init__(self, tx: Transaction) -> None:
        super().__init__(reversed(present(tx)))
        self._zone = tx.zone

    def _row(self, item: Copy) -> dict[str, Any]:
        entry = item.entry
        values = (entry.kind, str(entry.path), entry.at.astimezone(self._zone), entry.outdated)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        rows: Cells = [
            [
                *(local_time(e.at, self._zone), e.kind),
                Passage(str(e.path), badges=["holds forgotten text"] if e.outdated else []),
            ]
            for e in (copy.entry for copy in self[:ROWS_SHOWN])
        ]
        headline = f"{counted(len(self), 'file')} written from this store, newest first"
        return View(headline, ["", "", ""], rows, self._cut_note())
