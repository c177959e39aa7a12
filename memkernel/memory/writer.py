"""Writing a record together with its chunks, so that the two never disagree."""

from collections.abc import Sequence
from typing import Any

from memkernel.model.errors import BadInput, Denied
from memkernel.model.paths import CHARTER
from memkernel.model.records import FIELDS, Record
from memkernel.search.chunking import Cutter, searchable
from memkernel.store import chunks, revisions, spaces
from memkernel.store.store import Transaction

_BOOKKEEPING = (
    *("id", "type", "revision", "known_from", "known_until", "backdated"),
    *("actor", "author", "zone", "space"),
)
# What a revision says, apart from who wrote it and when.
CONTENT = tuple(name for name in FIELDS if name not in _BOOKKEEPING)


class Writer:
    def __init__(self, tx: Transaction, cutter: Cutter | None = None) -> None:
        self.tx = tx
        self._cutter = cutter or Cutter()

    def add(self, records: Sequence[Record]) -> None:
        """Store new records, and give each its id. One that an undo withdrew gets its old id."""
        self._keep_agents_out(records)
        if waiting := revisions.withdrawn(self.tx, records):
            records = self._bring_back(records, waiting)
        revisions.insert(self.tx, records)
        self._chunk(records)

    def add_numbered(self, records: Sequence[Record]) -> None:
        """Store new records whose ids were taken from the counter already."""
        revisions.write(self.tx, records, "create")
        self._chunk(records)

    def _bring_back(
        self, records: Sequence[Record], waiting: dict[bytes | None, Record]
    ) -> list[Record]:
        """Revive the records that are waiting, and return the rest."""
        pairs = [(waiting.get(revisions.withdrawn_identity(r)), r) for r in records]
        known = [(old, new) for old, new in pairs if old]
        edits = [(old, {name: getattr(new, name) for name in CONTENT}) for old, new in known]
        for (_, new), stored in zip(known, self.revise_many(edits, "reimport"), strict=True):
            for name in _BOOKKEEPING:
                setattr(new, name, getattr(stored, name))
        return [new for old, new in pairs if not old]

    def revise(self, record: Record, action: str, **changes: Any) -> Record:
        return self.revise_many([(record, changes)], action)[0]

    def revise_many(self, edits: Sequence[revisions.Edit], action: str) -> list[Record]:
        """Write the next revision of each of these records, which must all be different."""
        if not edits:
            return []
        revised = revisions.append_revisions(self.tx, edits, action)
        self._keep_agents_out([*revised, *(old for old, _ in edits)])
        same: list[Record] = []
        reworded: list[Record] = []
        for (old, _), new in zip(edits, revised, strict=True):
            (same if searchable(new) == searchable(old) else reworded).append(new)
        chunks.carry_over(self.tx, same)
        if reworded:
            self._chunk(reworded)
        return revised

    def overwrite(self, revision: Record, redacted: Record) -> None:
        revisions.overwrite(self.tx, redacted)
        if searchable(redacted) != searchable(revision):
            chunks.delete(self.tx, revision)
            self._chunk([redacted])

    def _keep_agents_out(self, records: Sequence[Record]) -> None:
        if not self.tx.actor.startswith("agent:"):
            return
        pages = [record for record in records if record.type == "page"]
        if any(page.key == CHARTER for page in pages):
            raise BadInput("Only a person can change the charter. Propose the change to them.")
        for grant in spaces.grants(self.tx) if pages else ():
            if any(grant.opens(page.id, page.scope, page.key or "") for page in pages):
                raise Denied(
                    "Other users read that page, so only a person can change it. Ask them."
                )

    def _chunk(self, records: Sequence[Record]) -> None:
        pieces = [(record, chunk) for record in records for chunk in self._cutter.cut(record)]
        chunks.insert(self.tx, pieces, self._cutter.model)
