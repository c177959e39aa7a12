"""Taking deleted rows out of a server's files."""

import time
from typing import NamedTuple

from psycopg import errors, sql

from memkernel.model.addresses import without_password
from memkernel.model.errors import StoreBusy
from memkernel.store.postgres.connecting import Raw
from memkernel.store.postgres.operating import operating, require_store

_WAIT_SECONDS = 10
# A rewrite keeps every row that a transaction, a standby or a slot could still ask for.
_HOLDERS = """
    WITH own AS (SELECT age(xid($1::xid8)) AS mark)
    SELECT 'a transaction of ' || coalesce(usename, backend_type, 'the server')
    FROM pg_stat_activity, own WHERE pid <> pg_backend_pid() AND (age(backend_xid) >= mark
        OR age(backend_xmin) >= mark AND coalesce(datname = current_database(), true))
    UNION SELECT 'the replication slot ' || slot_name FROM pg_replication_slots, own
    WHERE age(xmin) >= mark
    UNION SELECT 'a prepared transaction' FROM pg_prepared_xacts, own WHERE age(transaction) >= mark
    UNION SELECT 'vacuum_defer_cleanup_age' FROM pg_settings
    WHERE name = 'vacuum_defer_cleanup_age' AND setting <> '0'
"""
_SEGMENTS = "SELECT min(name), max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"
# Without a record in it, the server does not leave a segment.
_NEXT_SEGMENT = (
    "SELECT pg_logical_emit_message(false, 'memkernel', ''); SELECT pg_switch_wal(); "
    "SELECT pg_walfile_name(pg_logical_emit_message(false, 'memkernel', ''))"
)


class Purged(NamedTuple):
    tables: int
    # Why the write-ahead log may still hold deleted rows, if it may.
    log_obstacle: str | None
    archives: bool
    replicas: int


def purge(url: str) -> Purged:
    with operating(url) as raw:
        require_store(raw, url)
        raw.execute(sql.SQL("SET lock_timeout = {}").format(_WAIT_SECONDS * 1000))
        erased = raw.execute("SELECT id, erased FROM spaces WHERE scrubbed < erased").fetchall()
        _wait_for_old_readers(raw, without_password(url))
        tables = raw.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'memkernel'")
        names = [name for (name,) in tables]
        for name in names:
            raw.execute(sql.SQL("VACUUM (FULL, ANALYZE) {}").format(sql.Identifier(name)))
        mark = "UPDATE spaces SET {0} = greatest({0}, $2) WHERE id = $1"
        raw.cursor().executemany(mark.format("vacuumed"), erased)
        if not (obstacle := _overwrite_log(raw)):
            raw.cursor().executemany(mark.format("scrubbed"), erased)
        ((archives, replicas),) = raw.execute(
            "SELECT current_setting('archive_mode') <> 'off', count(*) FROM pg_stat_replication"
        ).fetchall()
    return Purged(len(names), obstacle, archives, replicas)


def _wait_for_old_readers(raw: Raw, location: str) -> None:
    ((mark,),) = raw.execute("SELECT pg_current_xact_id()::text").fetchall()
    deadline = time.monotonic() + _WAIT_SECONDS
    while holders := sorted(holder for (holder,) in raw.execute(_HOLDERS, [mark])):
        if time.monotonic() > deadline:
            raise StoreBusy(
                f"Deleted rows of {location} are still needed by {', '.join(holders)}, so a "
                "rewrite would keep them. Nothing was purged. End that, and try again."
            )
        time.sleep(0.05)


def _overwrite_log(raw: Raw) -> str | None:
    """A checkpoint renames old segments for reuse, with their bytes. Leaving one fills it."""
    try:
        first_clean = _next_segment(raw)
        raw.execute("CHECKPOINT")
        deadline = time.monotonic() + _WAIT_SECONDS
        while (segments := raw.execute(_SEGMENTS).fetchall()[0])[0] < first_clean:
            ((archiving,),) = raw.execute("SHOW archive_mode").fetchall()
            if archiving == "off" or time.monotonic() > deadline:
                return "old segments are kept for a replication slot, wal_keep_size or the archive"
            time.sleep(0.5)
            raw.execute("CHECKPOINT")
        while _next_segment(raw) <= segments[1]:
            pass
    except errors.InsufficientPrivilege:
        return "only a superuser can have it overwritten"
    return None


def _next_segment(raw: Raw) -> str:
    return str(raw.execute(_NEXT_SEGMENT).set_result(-1).fetchall()[0][0])
