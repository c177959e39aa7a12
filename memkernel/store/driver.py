"""What the queries need of a database. `sqlite.py` and `postgres/` each provide it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from memkernel.model.errors import MemkernelError

Row = tuple[Any, ...]

LOCK_WAIT_SECONDS = 8.0


class SpaceState(NamedTuple):
    last_change: int
    epoch: int
    erased: int
    vacuumed: int
    scrubbed: int
    role: str
    # How many other spaces this user can see.
    others: int

    @property
    def erasure_pending(self) -> bool:
        return self.scrubbed < self.erased


class Connection(Protocol):
    def execute(self, sql: str, values: Sequence[Any]) -> int: ...
    def execute_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...
    def rows(self, sql: str, values: Sequence[Any]) -> list[Row]: ...
    def rows_among(self, sql: str, values: Sequence[Any], among: Sequence[Any]) -> list[Row]: ...
    def batches(self, sql: str, values: Sequence[Any], size: int) -> Iterator[list[Row]]: ...
    def columns(self, table: str) -> list[str]: ...
    def commit(self, *, wrote: bool) -> None: ...
    def rollback(self) -> None: ...


class Driver(Protocol):
    is_file: bool
    # The store's file. For a server, a local name beside which caches are kept.
    path: Path
    # The id of this user's own space.
    personal: int

    @property
    def user(self) -> str | None:
        """The role that the server knows us as. A file has no users."""

    @property
    def location(self) -> str:
        """The path or URL to show, which holds no password."""

    @property
    def error(self) -> type[Exception]: ...

    def address(self) -> str:
        """What opens the store again. Never shown or saved."""

    def connection(self) -> Connection: ...

    def enter(self, connection: Any, space: int, *, write: bool, begin: bool) -> SpaceState | None:
        """Turn to a space, and lock it to write. None if it is gone, or out of reach."""

    def release(self) -> None: ...
    def size(self) -> int: ...
    def explain(self, error: Exception) -> MemkernelError: ...
