"""The SQLite driver: files, connections, locking, and cleaning the files after a forget."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memkernel.model import disk
from memkernel.model.errors import Denied, NotFound, StoreBusy, StoreError
from memkernel.store import read_only
from memkernel.store.driver import LOCK_WAIT_SECONDS, SpaceState
from memkernel.store.forking import release_before_fork
from memkernel.store.sqlite_connection import Connection, side_files

APPLICATION_ID = 0x4D454D4B  # "MEMK"
FORMAT_VERSION = 11
_STATE = (
    "SELECT last_change, epoch, erased, vacuumed, scrubbed, ?, "
    "(SELECT count(*) - 1 FROM spaces) FROM spaces WHERE id = ?"
)
# A larger file would take noticeably long to check; its damage is reported where it is met.
_CHECKED_WHOLE_BYTES = 32 * 2**20
# SQLite could not make the files in which it keeps its locks.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE)
_NETWORK_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "ceph", "lustre", "gpfs", "beegfs", "glusterfs"),
    *("9p", "v9fs", "davfs", "webdav", "sshfs", "s3fs", "gcsfuse", "rclone", "juicefs", "remote"),
)

log = logging.getLogger("memkernel")


def network_file_system(path: Path) -> str | None:
    """The kind of network file system that holds the path, if one does."""
    import psutil

    holding = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    # Of two mounts on one folder, the later one is in use.
    mount = max(reversed(holding), key=lambda m: len(m.mountpoint), default=None)
    kinds = [mount.fstype.lower().removeprefix("fuse."), *mount.opts.split(",")] if mount else []
    return next((kind for kind in kinds if kind.startswith(_NETWORK_FILE_SYSTEMS)), None)


def reading(path: Path) -> closing[sqlite3.Connection]:
    mode = read_only.mode(path) if read_only.barrier(path) else "ro"
    return closing(sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True))


class SqliteDriver:
    """One file, with a connection for each thread that uses it."""

    error = sqlite3.Error
    is_file = True
    personal = 1
    user = None
    # Why the store is open only to read, and the next step.
    _unwritable: str | None = None

    def __init__(self, path: Path, *, create: bool, lock_wait: float | None = None) -> None:
        self.path = path
        self._lock_wait = LOCK_WAIT_SECONDS if lock_wait is None else lock_wait
        self._threads = threading.local()
        self._file: os.stat_result | None = None
        try:
            self._prepare(create)
        except BaseException as error:
            self.release()
            if isinstance(error, sqlite3.Error):
                raise self.explain(error) from error
            if isinstance(error, OSError):
                raise StoreError(disk.cannot("open", path, error)) from error
            if isinstance(error, UnicodeDecodeError):
                raise self._corrupt() from None  # SQLite's complaint quoted a damaged schema.
            raise
        release_before_fork(self)

    @property
    def location(self) -> str:
        return str(self.path)

    def address(self) -> str:
        return self.location

    def connection(self) -> Connection:
        threads = self._threads
        known: Connection | None = getattr(threads, "connection", None)
        if known is None or (isinstance(known, read_only.Unlocked) and not known.is_current()):
            connection = self._connect("rw")
            for setting in ("secure_delete=ON", "synchronous=FULL", "cache_size=-8192"):
                connection.raw.execute(f"PRAGMA {setting}")
            connection.raw.execute("PRAGMA journal_size_limit=67108864")
            threads.connection = connection
        found: Connection = threads.connection
        return found

    def release(self) -> None:
        """Close idle connections now, and busy ones when their transaction ends."""
        self._threads = threading.local()

    def enter(
        self, connection: Connection, space: int, *, write: bool, begin: bool
    ) -> SpaceState | None:
        if write and self._unwritable:
            raise Denied(
                f"Cannot write to {self.path}: {self._unwritable}, then close the store and open "
                "it again. Nothing was changed."
            )
        if begin:
            self._refuse_moved()
            self._begin(connection.raw, write=write)
        role = "viewer" if self._unwritable else "owner"
        return next(map(SpaceState._make, connection.rows(_STATE, [role, space])), None)

    def _refuse_moved(self) -> None:
        """With a log, SQLite would go on writing to a file that nobody can open again."""
        with suppress(OSError):
            if self._file is None or os.path.samestat(self._file, self.path.stat()):
                return
        raise StoreError(
            f"{self.path} was moved, deleted or replaced while it was open. Nothing was changed. "
            "Put it back, since its -wal file may hold the latest writes, or open it again."
        )

    def _begin(self, connection: sqlite3.Connection, *, write: bool) -> None:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if write:
            # A newer release may have upgraded the file since it was opened.
            self._refuse_newer(connection.execute("PRAGMA user_version").fetchone()[0])

    def size(self) -> int:
        return sum(
            file.stat().st_size for file in (self.path, self._beside("-wal")) if file.exists()
        )

    def rewrite_pages(self, wait: float) -> None:
        """Drop the stray copies that page splits leave, which secure_delete does not reach."""
        with self._waiting(wait) as connection:
            connection.execute("VACUUM")

    def copy_to(self, empty_file: Path) -> None:
        """Write one snapshot, while others go on writing. Only live rows are copied, not pages."""
        self.connection().raw.execute("VACUUM INTO ?", [f"{empty_file.as_uri()}?mode=rw"])

    def flush_log(self, wait: float) -> bool:
        """Overwrite old pages from the log, and empty it. False while a reader needs them."""
        deadline = time.monotonic() + wait
        while True:
            with self._waiting(max(deadline - time.monotonic(), 0)) as connection:
                busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy or time.monotonic() >= deadline:
                return not busy
            time.sleep(0.02)  # SQLite does not wait for another connection's checkpoint.

    def explain(self, error: Exception) -> StoreError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return StoreBusy(
                    f"{self.path} is locked by another program. Nothing was changed. "
                    "Let it finish, or close it, and try again."
                )
            case sqlite3.SQLITE_FULL:
                problem = "its disk is full. Nothing was changed. Free some space and try again"
            case sqlite3.SQLITE_NOTADB:
                problem = (
                    "it is corrupt, or not a SQLite database. It was left untouched. "
                    "Check the path, or restore a backup"
                )
            case sqlite3.SQLITE_CORRUPT:
                return self._corrupt()
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                problem = self._barrier()
            case sqlite3.SQLITE_IOERR:
                problem = (
                    "the disk refused a read or write. Nothing was changed. "
                    "Check free space and quota, and try again"
                )
            case 0 if str(error).startswith("Could not decode"):
                return self._corrupt()  # The rest of that message is a record's text.
            case _:
                problem = f"SQLite reported {error}. Nothing was changed"
        return StoreError(f"Cannot use {self.path}: {problem}.")

    def _barrier(self) -> str:
        """Which permission is lacking."""
        if not disk.may_exist(self.path):
            return "it was moved or deleted. Put it back, or open another store"
        if not disk.allows(self.path, os.R_OK):
            return "you may not read it. Check its owner and permissions"
        files = list(filter(disk.may_exist, side_files(self.path)))
        if names := [file.name for file in files if not disk.allows(file, os.R_OK)]:
            return f"you may not read {', '.join(names)}. Check their owner and permissions"
        if barrier := self._unwritable or read_only.barrier(self.path):
            return barrier
        # SQLite gives its side files the store's mode, and they outlast a read-only visit.
        if names := [file.name for file in files if not disk.allows(file, os.W_OK)]:
            return f"you may not write to {', '.join(names)}. Check their owner and permissions"
        return "it was read-only when it was opened. Open it again"

    def _corrupt(self) -> StoreError:
        return StoreError(
            f"{self.path} is corrupt. It was left untouched. Restore a backup, "
            "or salvage a copy with the sqlite3 shell's .recover command."
        )

    def _uri(self, mode: str) -> str:
        return f"{self.path.as_uri()}?mode={mode}"

    def _connect(self, mode: str) -> Connection:
        mode = read_only.mode(self.path) if self._unwritable else mode
        raw = sqlite3.connect(
            self._uri(mode),
            uri=True,
            timeout=self._lock_wait,
            isolation_level=None,
            check_same_thread=False,  # Any thread may drop the last reference, which closes it.
        )
        return read_only.Unlocked(raw, self.path) if mode == read_only.UNLOCKED else Connection(raw)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    @contextmanager
    def _waiting(self, seconds: float) -> Iterator[sqlite3.Connection]:
        own = self.connection()
        connection = own.raw
        try:
            connection.execute(f"PRAGMA busy_timeout={seconds * 1000:.0f}")
            yield connection
        finally:
            connection.execute(f"PRAGMA busy_timeout={self._lock_wait * 1000:.0f}")

    def _prepare(self, create: bool) -> None:
        if self.path.is_dir():
            raise StoreError(f"{self.path} is a folder. Give the path of a store file.")
        if not self.path.exists():
            if not create:
                raise NotFound(
                    f"There is no store at {self.path}. Check the path, "
                    "or ask for a new store with create=True (--create)."
                )
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        self._file = self.path.stat()
        self._unwritable = read_only.barrier(self.path)
        try:
            self._open(create)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) not in _NO_ROOM or not self._file.st_size:
                raise
            self._unwritable = "its disk had no room when it was opened. Free some space"
        else:
            return
        # Outside the handler, since the error holds the connection that failed.
        self.release()
        self._open(create)
        log.warning("%s is open only to read: %s.", self.path, self._unwritable)

    def _open(self, create: bool) -> None:
        version = self._inspect()
        if version == 0 and not create:
            raise StoreError(
                f"{self.path} is empty, not a memkernel store. "
                "Restore a backup, or make it one with create=True (--create)."
            )
        if self._unwritable:
            if version < FORMAT_VERSION:
                need = "upgraded from an older format" if version else "made"
                raise StoreError(f"{self.path} must first be {need}, but {self._unwritable}.")
            return
        if version == 0:
            self.path.chmod(0o600)
        self._choose_journal()
        if version < FORMAT_VERSION:
            self._migrate()
        # A file that has only now been given a log has not made its locks yet.
        self.connection().rows("PRAGMA user_version", ())

    def _inspect(self) -> int:
        """The file's format version, 0 if it is empty. Refuses what is not ours to write."""
        # Closing a writable connection would fold a leftover log into a file that we then refuse.
        connection = self._connect("ro" if self._beside("-wal").exists() else "rw")
        with closing(connection.raw):
            ((owner, version, tables),) = connection.rows(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version",
                (),
            )
            if owner != APPLICATION_ID and (owner or version or tables):
                raise StoreError(
                    f"{self.path} is another program's SQLite database, not a memkernel store. "
                    "It was left untouched. Choose another path."
                )
            self._refuse_newer(version)
            small = self.path.stat().st_size <= _CHECKED_WHOLE_BYTES
            if small and connection.rows("PRAGMA quick_check(1)", ()) != [("ok",)]:
                raise self._corrupt()
        return int(version)

    def _refuse_newer(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has the newer format version {version}; this memkernel reads up to "
                f"{FORMAT_VERSION}. It was left untouched. Upgrade jupyter-memkernel."
            )

    def _choose_journal(self) -> None:
        network = network_file_system(self.path)
        if network and self.path not in _warned_of_network:
            _warned_of_network.add(self.path)
            log.warning(
                "%s is on a network file system (%s), where SQLite is slower and its locks are "
                "less reliable. Set MEMKERNEL_STORE to a path on a local disk.",
                self.path,
                network,
            )
        # WAL needs shared memory, which machines do not share.
        mode = "DELETE" if network else "WAL"
        connection = self.connection()
        deadline = time.monotonic() + self._lock_wait
        while True:
            try:
                connection.raw.execute(f"PRAGMA journal_mode={mode}")
                return
            except sqlite3.OperationalError as error:
                # SQLite does not wait for the lock that a change of mode needs.
                if not isinstance(self.explain(error), StoreBusy) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _migrate(self) -> None:
        # Imported late: sqlite-utils loads pandas, which takes longer than a whole recall.
        from memkernel.store.migrations import migrate

        connection = self.connection()
        with connection.raw:
            self._begin(connection.raw, write=True)
            migrate(connection.raw)
            connection.raw.execute(f"PRAGMA application_id={APPLICATION_ID}")
            connection.raw.execute(f"PRAGMA user_version={FORMAT_VERSION}")


_warned_of_network: set[Path] = set()
