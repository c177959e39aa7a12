"""A store that lives in memory, so that an experiment leaves no copy on disk."""

import secrets
from pathlib import Path

from memkernel.model.clock import to_micros
from memkernel.store.past import PastDriver
from memkernel.store.rewinding import rewinding_statements
from memkernel.store.sqlite import LOCK_WAIT_SECONDS, SqliteDriver


class ScratchDriver(SqliteDriver):
    """Empty, or a copy of another store or of a view of its past. For one thread."""

    def __init__(self, original: SqliteDriver | None) -> None:
        self._name = f"file:memkernel-{secrets.token_hex(8)}?mode=memory&cache=shared"
        self._original, self._lock_wait = original, LOCK_WAIT_SECONDS
        # The database lasts as long as one connection to it does.
        self._anchor = self._connect("rw")
        super().__init__(Path("a scratch store"), create=True)

    def discard(self) -> None:
        self._anchor.close()

    def size(self) -> int:
        return 0

    def _address(self, mode: str) -> str:
        return self._name

    def _prepare(self, create: bool) -> None:
        if self._original:
            source = self._original.connection()
            source.raw.backup(self._anchor)
            original: object = self._original
            if isinstance(original, PastDriver):
                for statement in rewinding_statements(to_micros(original.moment)):
                    self._anchor.execute(statement)
        else:
            self._migrate()
