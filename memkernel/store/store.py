"""Transactions on one space of a store, and the change log that they write."""

import math
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from datetime import UTC, datetime
from itertools import repeat
from typing import Any, NamedTuple, Protocol, Self

from memkernel.model.clock import Clock, to_micros
from memkernel.model.errors import StoreBusy, StoreError
from memkernel.store.rewinding import check_statement, rewound
from memkernel.store.sqlite import SqliteDriver

Row = tuple[Any, ...]

FORGET_PLAN = "forget"
# The action of a plan that holds keyed hashes of new text, which no forget may leave behind.
WORDED_PLAN = "reword"
PLAIN_PLAN = "curate"
RESTORE_PLAN = "restore backup"
RECALLS_PLAN = "forget recalls"

_PERSONAL_SPACE = 1
_VALUES_PER_QUERY = 500
# Rewriting a file that does not fit its disk is slow to fail, so it is not tried on every call.
_RETRY_AFTER_FAILURE_SECONDS = 60
_NO_ROOM = "the file could not be rewritten; check free disk space"


class SpaceState(NamedTuple):
    last_change: int
    epoch: int
    erased: int
    vacuumed: int
    scrubbed: int

    @property
    def erasure_pending(self) -> bool:
        return self.scrubbed < self.erased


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

    def __init__(self, driver: SqliteDriver, clock: Clock) -> None:
        self.driver = driver
        self.clock = clock
        self.space = _PERSONAL_SPACE
        self._closed = False
        self._rewrite_failed_at = -math.inf
        self._columns: dict[str, list[str]] = {}

    @property
    def closed(self) -> bool:
        return self._closed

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
            if state.vacuumed < state.erased:
                if (
                    not wait
                    and time.monotonic() < self._rewrite_failed_at + _RETRY_AFTER_FAILURE_SECONDS
                ):
                    return _NO_ROOM
                self.driver.rewrite_pages(wait)
                self._mark("vacuumed", state.erased)
            if state.erasure_pending:
                if not self.driver.flush_log(wait):
                    return "WAL busy: another connection is still reading the old pages"
                self._mark("scrubbed", state.erased)
        except (self.driver.error, StoreError) as error:
            problem = error if isinstance(error, StoreError) else self.driver.explain(error)
            if isinstance(problem, StoreBusy):
                return "another connection holds the lock"
            self._rewrite_failed_at = time.monotonic()
            return _NO_ROOM
        return None

    def _mark(self, step: str, change: int) -> None:
        with Transaction(self, actor="", tidy=False) as tx:
            tx.execute(
                f"UPDATE spaces SET {step} = ? WHERE id = ? AND {step} < ?",
                [change, self.space, change],
            )


class Transaction:
    """One snapshot; with an actor, also the lock and an all-or-nothing write. Never nested."""

    def __init__(
        self,
        store: Store,
        *,
        actor: str | None,
        tidy: bool = True,
        batch: BatchWriter | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._clock = clock or store.clock
        self._batch = batch
        self._batch_id: int | None = None
        self._store = store
        self._writes = actor is not None
        self._tidy = tidy
        self.actor = actor or ""
        self.space = store.space
        self.zone = store.clock.zone
        # The moment of the past that its queries see, if they see one.
        self.moment: datetime | None = None

    def __enter__(self) -> Self:
        driver = self._store.driver
        if self._store.closed:
            raise StoreError(f"{driver.location} was closed. Open it again.")
        try:
            self._connection = driver.connection()
            # An interrupt that lands on the very edge of a block leaves its transaction open.
            self._connection.rollback()
            try:
                driver.begin(self._connection, write=self._writes)
                columns = ", ".join(SpaceState._fields)
                row = self.one(f"SELECT {columns} FROM spaces WHERE id = ?", [self.space])
                self.state = SpaceState(*row)
                self.last_change = self.state.last_change
                self.now = self._clock.now().astimezone(UTC)
                self.moment = self._store.moment
                return self
            except BaseException:
                self._connection.rollback()
                raise
        except driver.error as error:
            raise driver.explain(error) from error

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        driver = self._store.driver
        try:
            if error is None:
                if self._batch and self._batch_id:
                    self._batch.leave(self, self._batch_id)
                if self.last_change != self.state.last_change:
                    self.execute(
                        "UPDATE spaces SET last_change = ? WHERE id = ?",
                        [self.last_change, self.space],
                    )
                self._connection.commit()
        except driver.error as failure:
            error = failure
        finally:
            self._connection.rollback()
            del self._connection
        if isinstance(error, driver.error):
            raise driver.explain(error) from error
        if error is None and self._tidy and self.state.erasure_pending:
            self._store.finish_erasure()

    def at(self, moment: datetime | None) -> "Transaction":
        """This snapshot as it was known at a moment, to read while the transaction lasts."""
        if moment is None:
            return self
        past = copy(self)
        past.moment = past.now = min(moment, self.moment or moment)
        return past

    def _seen(self, sql: str) -> str:
        return rewound(sql, to_micros(self.moment), self._columns_of) if self.moment else sql

    def _columns_of(self, table: str) -> list[str]:
        known = self._store._columns
        if table not in known:
            described = self._connection.execute(f"SELECT * FROM {table} LIMIT 0").description
            known[table] = [column[0] for column in described]
        return known[table]

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run a statement and return how many rows it changed."""
        if self.moment:
            check_statement(sql)
        return self._connection.execute(sql, values).rowcount

    def execute_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if self.moment:
            check_statement(sql)
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return self._connection.execute(self._seen(sql), values).fetchall()

    def one(self, sql: str, values: Sequence[Any] = ()) -> Row:
        return self.rows(sql, values)[0]

    def batches(self, sql: str, values: Sequence[Any], size: int = 10_000) -> Iterator[list[Row]]:
        cursor = self._connection.execute(self._seen(sql), values)
        try:
            while batch := cursor.fetchmany(size):
                yield batch
        finally:
            # A half-read cursor would keep its snapshot, and with it any forgotten pages.
            cursor.close()

    def rows_among(self, sql: str, values: Sequence[Any], among: Iterable[Any]) -> list[Row]:
        """Rows of a query whose last placeholder is `IN ({})`, for any number of values."""
        wanted = list(among)
        found = []
        for start in range(0, len(wanted), _VALUES_PER_QUERY):
            part = wanted[start : start + _VALUES_PER_QUERY]
            found += self.rows(sql.format(placeholders(len(part))), [*values, *part])
        return found

    def new_ids(self, counter: str, count: int = 1) -> range:
        self.execute("UPDATE counters SET value = value + ? WHERE name = ?", [count, counter])
        (last,) = self.one("SELECT value FROM counters WHERE name = ?", [counter])
        return range(last - count + 1, last + 1)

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
        rows = [
            (n, *pair, action, self.actor) for n, pair in enumerate(pairs, self.last_change + 1)
        ]
        batch = self.batch() if rows and revisions else None
        # Numbers that every row shares are written out, since binding takes most of the time.
        self.execute_each(
            "INSERT INTO changes (change, record_id, revision, action, actor, space_id, at, batch) "
            f"VALUES (?, ?, ?, ?, ?, {self.space:d}, {to_micros(self.now):d}, {batch or 'NULL'})",
            rows,
        )
        self.last_change += len(rows)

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
