"""Which records an export is of."""

from collections.abc import Iterator
from dataclasses import dataclass

from memkernel.model.filters import EVERYTHING, Filter
from memkernel.model.records import Record
from memkernel.store import identities, ledger, tombstones
from memkernel.store.store import Store, Transaction


@dataclass(frozen=True)
class Selection:
    # The store, or a view of its past.
    store: Store
    wanted: Filter
    # With None, any record.
    numbers: frozenset[int] | None = None

    @property
    def is_everything(self) -> bool:
        return self.numbers is None and self.wanted == EVERYTHING

    def histories(self, tx: Transaction) -> Iterator[tuple[list[Record], bytes]]:
        """In order of id: each record's revisions, and what identifies it outside the store."""
        key = tombstones.key_ring(tx)[0]
        numbers = ledger.numbers(tx) if self.numbers is None else self.numbers
        for batch in ledger.histories(tx, numbers):
            for history in batch:
                if not self.wanted.objection(history[-1], tx.now):
                    yield history, identities.of_history(key, history)

    def records(self, tx: Transaction) -> Iterator[tuple[Record, bytes]]:
        return ((history[-1], identity) for history, identity in self.histories(tx))
