"""A store that lives in memory, so that an experiment leaves no copy on disk."""

import secrets
from pathlib import Path

from memkernel.store.sqlite import SqliteDriver


class ScratchDriver(SqliteDriver):
    """Empty, or a copy of another store as it is now. For one thread."""

    def __init__(self, original: SqliteDriver | None) -> None:
        self._name = f"file:memkernel-{secrets.token_hex(8)}?mode=memory&cache=shared"
        self._original = original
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
        else:
            self._migrate()
