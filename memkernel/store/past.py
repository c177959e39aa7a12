"""A store as it was known at one moment. It reads the live store, and changes no record."""

from dataclasses import replace
from datetime import datetime

from memkernel.store.store import BatchWriter, Store, Transaction


class PastStore(Store):
    def __init__(self, store: Store, moment: datetime) -> None:
        self.live: Store = store.live if isinstance(store, PastStore) else store
        super().__init__(store.driver, replace(store.clock, now=lambda: moment), store.space)
        self.moment = moment

    @property
    def closed(self) -> bool:
        return self._closed or self.live.closed

    def write(self, actor: str, batch: BatchWriter | None = None) -> Transaction:
        """A transaction that can note an exported file, and fails at any other statement."""
        return Transaction(self, actor=actor, clock=self.live.clock)

    def close(self) -> None:
        self._closed = True

    def finish_erasure(self, *, wait: float = 0) -> str | None:
        return self.live.finish_erasure(wait=wait)
