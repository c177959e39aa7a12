"""A store that lives in memory, so that an experiment leaves no copy on disk."""

import secrets
from pathlib import Path

from memkernel.model.clock import to_micros
from memkernel.model.spaces import PERSONAL
from memkernel.store.copying import copy_space
from memkernel.store.driver import LOCK_WAIT_SECONDS
from memkernel.store.past import PastStore
from memkernel.store.rewinding import rewinding_statements
from memkernel.store.sqlite import SqliteDriver
from memkernel.store.store import Store


class ScratchDriver(SqliteDriver):
    """Empty, or a copy of a space or of a view of its past. For one thread."""

    def __init__(self, original: Store | None = None) -> None:
        self._name = f"file:memkernel-{secrets.token_hex(8)}?mode=memory&cache=shared"
        self._original, self._lock_wait = original, LOCK_WAIT_SECONDS
        # The database lasts as long as one connection to it does.
        self._held = self._connect("rw")
        self._anchor = self._held.raw
        super().__init__(Path("a scratch store"), create=True)

    def discard(self) -> None:
        self._anchor.close()

    def size(self) -> int:
        return 0

    def _uri(self, mode: str) -> str:
        return self._name

    def _prepare(self, create: bool) -> None:
        if (original := self._original) and isinstance(original.driver, SqliteDriver):
            original.driver.connection().copy_into(self._anchor)
            self._keep_only(original.space.id)
        else:
            self._migrate()
        if original and not original.driver.is_file:
            live = original.live if isinstance(original, PastStore) else original
            with live.read() as tx, Store(self, live.clock).write("") as copy:
                copy_space(tx, copy)
        if original and original.moment:
            for statement in rewinding_statements(to_micros(original.moment)):
                self._anchor.execute(statement)

    def _keep_only(self, space: int) -> None:
        self._anchor.execute("DELETE FROM spaces WHERE id <> ?", [space])
        self._anchor.execute("UPDATE spaces SET name = ?", [PERSONAL])
        self.personal = space
