"""Transactions on one space of a store, and the change log that they write."""

import math
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime
from itertools import chain, repeat
from typing import Any, NamedTuple, Protocol, Self

from memkernel.model.clock import Clock, to_micros
from memkernel.model.errors import Denied, StoreBusy, StoreError
from memkernel.model.spaces import PERSONAL, READERS
from memkernel.store.driver import Connection, Driver, SpaceState
from memkernel.store.driver import Row as Row
from memkernel.store.rewinding import check_statement, refuse_write, rewound
from memkernel.store.sqlite import SqliteDriver

FORGET_PLAN = "forget"
# The action of a plan that holds keyed hashes of new text, which no forget may leave behind.
WORDED_PLAN = "reword"
PLAIN_PLAN = "curate"
RESTORE_PLAN = "restore backup"
RECALLS_PLAN = "forget recalls"
PROMOTE_PLAN = "promote"
REVOKE_PLAN = "revoke"
SPACE_PLAN = "delete space"

_ROWS_PER_STATEMENT = 25
# Rewriting a file that does not fit its disk is slow to fail, so it is not tried on every call.
_RETRY_AFTER_FAILURE_SECONDS = 60
_NO_ROOM = "the file could not be rewritten; check free disk space"
_NOT_PURGED = "the server keeps deleted rows until its operator runs `memkernel team purge`"


class Space(NamedTuple):
    id: int
    name: str = PERSONAL
    # Only a user's own space is not.
    shared: bool = False


class Change(NamedTuple):
    number: int
    record: int | None
    action: str
    actor: str
    at: int


class BatchWriter(Protocol):
    """A batch that transactions add to."""

    def join(self, tx: "Transaction") -> int: ...
    def leave(self, tx: "Transaction", id_: int) -> None: ...


class Store:
    # Set in a view of the past.
    moment: datetime | None = None

    def __init__(self, driver: Driver, clock: Clock, space: Space | None = None) -> None:
        self.driver = driver
        self.clock = clock
        self.space = space or Space(driver.personal)
        self._closed = False
        self._rewrite_failed_at = -math.inf
        self._columns: dict[str, list[str]] = {}

    @property
    def closed(self) -> bool:
        return self._closed

    def is_same(self, other: "Store") -> bool:
        return (self.driver.location, self.space) == (other.driver.location, other.space)

    def read(self) -> "Transaction":
        return Transaction(self, actor=None)

    def write(self, actor: str, batch: BatchWriter | None = None) -> "Transaction":
        return Transaction(self, actor=actor, batch=batch)

    def close(self) -> None:
        self._closed = True
        self.driver.release()

    def finish_erasure(self, *, wait: float = 0) -> str | None:
        """Clean the files of what was forgotten. Returns what prevented it, if anything did."""
        try:
            with Transaction(self, actor=None, tidy=False) as tx:
                state = tx.state
            if not isinstance(driver := self.driver, SqliteDriver):
                return _NOT_PURGED if state.erasure_pending else None
            if state.vacuumed < state.erased:
                if (
                    not wait
                    and time.monotonic() < self._rewrite_failed_at + _RETRY_AFTER_FAILURE_SECONDS
                ):
                    return _NO_ROOM
                driver.rewrite_pages(wait)
                self._mark("vacuumed", state.erased)
            if state.erasure_pending:
                if not driver.flush_log(wait):
                    return "WAL busy: another connection is still reading the old pages"
                self._mark("scrubbed", state.erased)
        except (self.driver.error, StoreError) as error:
            problem = error if isinstance(error, StoreError) else self.driver.explain(error)
            if not self.driver.is_file:
                return _NOT_PURGED
            if isinstance(problem, StoreBusy):
                return "another connection holds the lock"
            self._rewrite_failed_at = time.monotonic()
            return _NO_ROOM
        return None

    def _mark(self, step: str, change: int) -> None:
        with Transaction(self, actor="", tidy=False) as tx:
            tx.execute(
                f"UPDATE spaces SET {step} = ? WHERE id = ? AND {step} < ?",
                [change, tx.space, change],
            )


class Transaction:
    """One snapshot; with an actor, also the lock and an all-or-nothing write.

    It is nested only `within` one on another space, which it then commits or fails with.
    """

    _connection: Connection

    def __init__(
        self,
        store: Store,
        *,
        actor: str | None,
        tidy: bool = True,
        batch: BatchWriter | None = None,
        clock: Clock | None = None,
        within: "Transaction | None" = None,
    ) -> None:
        self._outer = within
        self._clock = clock or store.clock
        self._batch = batch
        self._batch_id: int | None = None
        self._store = store
        self._writes = actor is not None
        self._tidy = tidy
        self.actor = actor or ""
        self.space, self.space_name = store.space.id, store.space.name
        self.user = store.driver.user
        self.zone = store.clock.zone
        # The moment of the past that its queries see, if they see one.
        self.moment: datetime | None = None

    def __enter__(self) -> Self:
        driver = self._store.driver
        if self._store.closed:
            raise StoreError(f"{driver.location} was closed. Open it again.")
        try:
            self._connection = self._outer._connection if self._outer else driver.connection()
            if not self._outer:
                # An interrupt that lands on the very edge of a block leaves its transaction open.
                self._connection.rollback()
            try:
                self.state = self._enter(write=self._writes, begin=not self._outer)
                self.last_change = self.state.last_change
                self.now = self._clock.now().astimezone(UTC)
                self.moment = self._store.moment
                return self
            except BaseException:
                self._leave()
                raise
        except driver.error as error:
            raise driver.explain(error) from None

    def _enter(self, *, write: bool, begin: bool = False) -> SpaceState:
        state = self._store.driver.enter(self._connection, self.space, write=write, begin=begin)
        if state is None:
            raise Denied(
                f"The space {self.space_name} is gone, or you are no longer in it. Ask its owner."
            )
        if write and state.role in READERS:
            raise Denied(
                f"You are a {state.role} in {self.space_name}, and can only read it. "
                "Nothing was changed. Ask one of its admins to make you an editor."
            )
        return state

    def _leave(self) -> None:
        if not self._outer:
            self._connection.rollback()
        else:
            with suppress(self._store.driver.error):
                self._outer._enter(write=False)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        driver = self._store.driver
        try:
            if error is None:
                self._commit()
        except driver.error as failure:
            error = failure
        finally:
            self._leave()
            del self._connection
        if isinstance(error, driver.error):
            # The database's own message may quote a row.
            raise driver.explain(error) from None
        tidy = self._tidy and driver.is_file and not self._outer
        if error is None and tidy and self.state.erasure_pending:
            self._store.finish_erasure()

    def _commit(self) -> None:
        if self._batch and self._batch_id:
            self._batch.leave(self, self._batch_id)
        if self.last_change != self.state.last_change:
            sql = "UPDATE spaces SET last_change = ? WHERE id = ?"
            if not self.execute(sql, [self.last_change, self.space]):
                raise self._lost_role()
        if not self._outer:
            self._connection.commit(wrote=self._writes)

    def _lost_role(self) -> Denied:
        return Denied(f"Your role in {self.space_name} has just changed. Nothing was written.")

    def beside(self, space: Space, *, write: bool = False) -> "Transaction":
        """This transaction, on another space. It is not to be used itself until that one ends."""
        store = Store(self._store.driver, self._clock, space)
        return Transaction(store, actor=self.actor if write else None, within=self)

    def is_own(self, author: str | None) -> bool:
        return self.user is None or author == self.user

    def at(self, moment: datetime | None) -> "Transaction":
        """This snapshot as it was known at a moment, to read while the transaction lasts."""
        if moment is None:
            return self
        past = copy(self)
        past.moment = past.now = min(moment, self.moment or moment)
        return past

    def _seen(self, sql: str) -> str:
        return rewound(sql, to_micros(self.moment), self.columns_of) if self.moment else sql

    def columns_of(self, table: str) -> list[str]:
        known = self._store._columns
        if table not in known:
            known[table] = self._connection.columns(table)
        return known[table]

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run a statement and return how many rows it changed."""
        if self.moment:
            check_statement(sql)
        return self._connection.execute(sql, values)

    def execute_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if self.moment:
            check_statement(sql)
        self._connection.execute_each(sql, rows)

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return self._connection.rows(self._seen(sql), values)

    def one(self, sql: str, values: Sequence[Any] = ()) -> Row:
        return self.rows(sql, values)[0]

    def batches(self, sql: str, values: Sequence[Any], size: int = 10_000) -> Iterator[list[Row]]:
        return self._connection.batches(self._seen(sql), values, size)

    def rows_among(self, sql: str, values: Sequence[Any], among: Iterable[Any]) -> list[Row]:
        """Rows of a query whose last placeholder is `IN ({})`, for any number of values."""
        wanted = list(among)
        return self._connection.rows_among(self._seen(sql), values, wanted) if wanted else []

    def new_ids(self, counter: str, count: int = 1) -> range:
        sql = "UPDATE counters SET value = value + ? WHERE name = ? RETURNING value"
        if not (rows := self.rows(sql, [count, counter])):
            raise self._lost_role()
        return range(rows[0][0] - count + 1, rows[0][0] + 1)

    def batch(self) -> int | None:
        """The id of the batch that this transaction's changes belong to, if they do to one."""
        if self._batch and not self._batch_id:
            self._batch_id = self._batch.join(self)
        return self._batch_id

    def log(
        self, action: str, records: Iterable[int | None], revisions: Sequence[int | None] = ()
    ) -> None:
        """Note a change to each record. Those that wrote `revisions` can be undone."""
        pairs = zip(records, revisions or repeat(None), strict=False)
        rows = [(n, *pair) for n, pair in enumerate(pairs, self.last_change + 1)]
        batch = self.batch() if rows and revisions else None
        shared = {"action": action, "actor": self.actor, "at": to_micros(self.now), "batch": batch}
        self.insert("changes", ("change", "record_id", "revision"), rows, shared)
        self.last_change += len(rows)

    def insert(
        self,
        table: str,
        columns: Sequence[str],
        rows: Iterable[Row],
        shared: Mapping[str, Any] | None = None,
    ) -> None:
        """Add rows to this space, with the values that all share, many to a statement."""
        if self.moment:
            refuse_write()
        fixed = {"space_id": self.space, **(shared or {})}
        width, values = len(columns), list(chain.from_iterable(rows))
        # A failure rolls the transaction back, so a statement need not journal what it changes.
        sql = f"INSERT OR FAIL INTO {table} ({', '.join([*fixed, *columns])}) VALUES "
        # Binding takes most of the time, so the shared values are numbered and bound once.
        common, first = "".join(f"?{n}, " for n in range(1, len(fixed) + 1)), list(fixed.values())
        done = 0
        for count in (_ROWS_PER_STATEMENT, 1):
            size = count * width
            if starts := range(done, len(values) - size + 1, size):
                listed = ", ".join([f"({common}{placeholders(width)})"] * count)
                self.execute_each(sql + listed, (first + values[n : n + size] for n in starts))
                done = starts[-1] + size

    def changes_since(self, number: int) -> list[Change]:
        rows = self.rows(
            "SELECT change, record_id, action, actor, at FROM changes "
            "WHERE space_id = ? AND change > ? ORDER BY change",
            [self.space, number],
        )
        return list(map(Change._make, rows))

    def schedule_erasure(self) -> None:
        """Note that the files need cleaning, and make every index drop what it holds."""
        self.execute(
            "UPDATE spaces SET erased = ?, epoch = ? WHERE id = ?",
            [self.last_change, secrets.randbits(62), self.space],
        )
        self.execute(
            "UPDATE plans SET body = '{}' WHERE space_id = ? AND action = ?",
            [self.space, WORDED_PLAN],
        )


def placeholders(count: int) -> str:
    return ",".join("?" * count)
