"""A store as it was known at one moment. It reads the live store's file, and changes no record."""

from dataclasses import replace
from datetime import datetime
from typing import Any, cast

from memkernel.model.errors import BadInput
from memkernel.store.sqlite import SqliteDriver
from memkernel.store.store import BatchWriter, Store, Transaction

# The rest of a driver works on the file as a whole, which is the present.
_PASSED_ON = frozenset(("connection", "begin", "error", "explain", "location", "path", "size"))


class PastDriver:
    def __init__(self, live: SqliteDriver, moment: datetime) -> None:
        self.live, self.moment = live, moment

    def __getattr__(self, name: str) -> Any:
        if name in _PASSED_ON or not hasattr(SqliteDriver, name):
            return getattr(self.live, name)
        raise BadInput(
            "That works on the store's whole file, which a view of the past does not have. "
            "Use the store that it came from, or export the view."
        )


class PastStore(Store):
    def __init__(self, store: Store, moment: datetime) -> None:
        self.live: Store = store.live if isinstance(store, PastStore) else store
        driver = cast(SqliteDriver, PastDriver(self.live.driver, moment))
        super().__init__(driver, replace(store.clock, now=lambda: moment))
        self.space, self.moment = store.space, moment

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
