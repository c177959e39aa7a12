"""Writing a record together with its chunks, so that the two never disagree."""

from collections.abc import Sequence
from typing import Any

from memkernel.model.records import Record
from memkernel.search.chunking import Cutter, searchable
from memkernel.store import chunks, revisions
from memkernel.store.store import Transaction


class Writer:
    def __init__(self, tx: Transaction, cutter: Cutter | None = None) -> None:
        self.tx = tx
        self._cutter = cutter or Cutter()

    def add(self, records: Sequence[Record]) -> None:
        revisions.insert(self.tx, records)
        self._chunk(records)

    def revise(self, record: Record, action: str, **changes: Any) -> Record:
        revised = revisions.append_revision(self.tx, record, action, **changes)
        if searchable(revised) == searchable(record):
            chunks.carry_over(self.tx, revised)
        else:
            self._chunk([revised])
        return revised

    def overwrite(self, revision: Record, redacted: Record) -> None:
        revisions.overwrite(self.tx, redacted)
        if searchable(redacted) != searchable(revision):
            chunks.delete(self.tx, revision)
            self._chunk([redacted])

    def _chunk(self, records: Sequence[Record]) -> None:
        pieces = [(record, chunk) for record in records for chunk in self._cutter.cut(record)]
        chunks.insert(self.tx, pieces, self._cutter.model)
