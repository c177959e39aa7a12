"""The PostgreSQL driver: a few pooled connections, each bound to one space for a transaction."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import psycopg
from psycopg import errors
from psycopg.adapt import Dumper
from psycopg.pq import Format, TransactionStatus

from memkernel.model.addresses import local_anchor, without_password
from memkernel.model.errors import Denied, MemkernelError, NotFound, Unreachable
from memkernel.store.driver import LOCK_WAIT_SECONDS, Row, SpaceState
from memkernel.store.forking import release_before_fork
from memkernel.store.postgres import connecting
from memkernel.store.postgres.connecting import Raw
from memkernel.store.postgres.dialect import translated

# A workspace has a thread for each view, and a server has a hundred connections for a whole team.
_IDLE_KEPT = 2
# Our queries are written for loops over indexes, as SQLite runs them, and are planned once.
_SETTINGS = (
    "SET search_path = memkernel_space, memkernel; SET plan_cache_mode = force_generic_plan; "
    "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; "
    "SET jit = off; SET max_parallel_workers_per_gather = 0; "
    "SET cursor_tuple_fraction = 1; SET lock_timeout = {:.0f}"
)
_BULK_ROWS = 100
_BEGIN = {
    True: "BEGIN ISOLATION LEVEL READ COMMITTED; ",
    False: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ",
}
_ENTER = "SELECT *, set_config('memkernel.space', '{0:d}', true) FROM enter({0:d}, {1})"
_cursors = count()

# When a connection drops, psycopg would print this beside the error that we explain.
logging.getLogger("psycopg").addFilter(
    lambda record: not str(record.msg).startswith("error ignored terminating")
)


class _Number(Dumper):
    """Untyped, so that one prepared statement takes small numbers, large ones, bools and NULL."""

    def dump(self, obj: int) -> bytes:
        return b"%d" % obj


class _Bytes(Dumper):
    format = Format.BINARY

    def dump(self, obj: bytes) -> bytes:
        return obj


class Connection:
    """One thread's. It has a connection of the pool from `begin` until its transaction ends."""

    def __init__(self, driver: "PostgresDriver") -> None:
        self._driver = driver
        self._raw: Raw | None = None
        self._written = 0

    @property
    def raw(self) -> Raw:
        if self._raw is None:
            raise errors.ConnectionDoesNotExist
        return self._raw

    def start(self, work: Callable[[Raw], list[Row]]) -> list[Row]:
        """Take a connection for this first work. An idle one may have outlived its server."""
        while True:
            self._raw, was_idle = self._driver.borrow()
            try:
                return work(self._raw)
            except psycopg.OperationalError:
                if not (was_idle and self._raw.broken):
                    raise

    def execute(self, sql: str, values: Sequence[Any]) -> int:
        return self.raw.execute(translated(sql), values).rowcount

    def execute_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if len(rows := list(rows)) == 1:
            self.execute(sql, rows[0])
        elif rows:
            (cursor := self.raw.cursor()).executemany(translated(sql), rows)
            self._written += cursor.rowcount

    def rows(self, sql: str, values: Sequence[Any]) -> list[Row]:
        def ask(raw: Raw) -> list[Row]:
            cursor = raw.execute(translated(sql), values, binary=True)
            return cursor.fetchall() if cursor.rownumber is not None else []

        if self._raw is not None:
            return ask(self._raw)
        try:
            return self.start(ask)
        finally:
            self.rollback()

    def rows_among(self, sql: str, values: Sequence[Any], among: Sequence[Any]) -> list[Row]:
        if isinstance(among[0], bytes):
            among = [f"\\x{value.hex()}" for value in among]
        return self.rows(sql, [*values, list(map(str, among))])

    def batches(self, sql: str, values: Sequence[Any], size: int) -> Iterator[list[Row]]:
        name, raw = f"batches_{next(_cursors)}", self.raw
        # The transaction's end closes it.
        raw.execute(f"DECLARE {name} NO SCROLL CURSOR FOR {translated(sql)}", values, prepare=False)
        while True:
            fetch = f"FETCH {size:d} FROM {name}"
            if batch := raw.execute(fetch, binary=True, prepare=False).fetchall():
                yield batch
            if len(batch) < size:
                return

    def columns(self, table: str) -> list[str]:
        cursor = self.raw.execute(translated(f"SELECT * FROM {table} LIMIT 0"))
        return [column.name for column in cursor.description or ()]

    def commit(self, *, wrote: bool) -> None:
        try:
            self.raw.commit()
        except psycopg.OperationalError:
            if wrote and self.raw.broken:
                raise Unreachable(
                    f"The connection to {self._driver.location} was lost just as a write was "
                    "committed, so it is stored whole or not at all. The next call connects "
                    "again: check then, or repeat it."
                ) from None
            raise
        if self._written >= _BULK_ROWS:
            self._written = 0
            with suppress(psycopg.Error):
                self.raw.execute("SELECT refresh_statistics()")

    def rollback(self) -> None:
        raw, self._raw = self._raw, None
        if raw is not None:
            with suppress(psycopg.Error):
                if raw.pgconn.transaction_status != TransactionStatus.ACTIVE:
                    raw.rollback()
            self._driver.give_back(raw)


class PostgresDriver:
    error = psycopg.Error
    is_file = False

    def __init__(self, url: str, *, lock_wait: float | None = None) -> None:
        self._url = url
        self.location = without_password(url)
        self.path = local_anchor(self.location)
        self._lock_wait = LOCK_WAIT_SECONDS if lock_wait is None else lock_wait
        self._threads = threading.local()
        self._idle: list[Raw] = []
        release_before_fork(self)
        try:
            self.user, self.personal = self._identify()
        except BaseException:
            self.release()
            raise

    def address(self) -> str:
        return self._url

    def _identify(self) -> tuple[str, int]:
        ask = self.connection().rows
        try:
            ((user, enrolled),) = ask(
                "SELECT session_user, (SELECT has_schema_privilege(oid, 'USAGE') "
                "FROM pg_namespace WHERE nspname = 'memkernel')",
                [],
            )
            if enrolled is None:
                raise NotFound(
                    f"{self.location} has no memkernel store. Check the URL, or have its "
                    "operator run: memkernel team init URL"
                )
            sql = "SELECT version, personal FROM format, users WHERE name = session_user"
            if not (rows := enrolled and ask(sql, [])):
                raise Denied(
                    f"{user} is not enrolled in {self.location}. "
                    f"Ask its operator to run: memkernel team add-user URL {user}"
                )
        except psycopg.Error as error:
            raise self.explain(error) from None
        connecting.refuse_other_format(self.location, rows[0][0])
        return user, rows[0][1]

    def borrow(self) -> tuple[Raw, bool]:
        """A connection, and whether it has been idle."""
        with suppress(IndexError):
            return self._idle.pop(), True
        raw = connecting.connect(self._url)
        raw.prepare_threshold, raw.prepared_max = 1, 400
        for kind, dumper in ((int, _Number), (bool, _Number), (bytes, _Bytes)):
            raw.adapters.register_dumper(kind, dumper)
        # To the server, zero means waiting without end.
        raw.execute(_SETTINGS.format(max(self._lock_wait * 1000, 1)).encode())
        return raw, False

    def give_back(self, raw: Raw) -> None:
        if raw.pgconn.transaction_status == TransactionStatus.IDLE and len(self._idle) < _IDLE_KEPT:
            self._idle.append(raw)
        else:
            raw.close()

    def connection(self) -> Connection:
        if not hasattr(threads := self._threads, "connection"):
            threads.connection = Connection(self)
        found: Connection = threads.connection
        return found

    def release(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def __del__(self) -> None:
        self.release()

    def enter(
        self, connection: Connection, space: int, *, write: bool, begin: bool
    ) -> SpaceState | None:
        sql = (_BEGIN[write] if begin else "") + _ENTER.format(space, write)

        def run(raw: Raw) -> list[Row]:
            return raw.execute(sql.encode(), prepare=False).set_result(-1).fetchall()

        ((*state, version, _),) = connection.start(run) if begin else run(connection.raw)
        if version is None:
            return None
        connecting.refuse_other_format(self.location, version)
        return SpaceState(*state)

    def size(self) -> int:
        """A table's size would tell of other people's spaces."""
        return 0

    def explain(self, error: Exception) -> MemkernelError:
        assert isinstance(error, psycopg.Error)
        return connecting.explain(self.location, error)
