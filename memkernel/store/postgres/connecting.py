"""Connecting to a server, and saying what went wrong without quoting a password or a memory."""

from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from memkernel.model.addresses import without_password
from memkernel.model.errors import (
    BadInput,
    Denied,
    MemkernelError,
    NotFound,
    StoreBusy,
    StoreError,
    Unreachable,
)

Raw = psycopg.Connection[tuple[Any, ...]]

FORMAT_VERSION = 1
# Without these, a server that has vanished is waited for without end. A URL can override them.
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 30,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 45_000,
    "application_name": "memkernel",
}
_OURS: dict[str | None, type[MemkernelError]] = {
    "MK400": BadInput,
    "MK403": Denied,
    "MK404": NotFound,
}
_REFUSALS = {
    "password authentication failed": "it refused the name or the password. Check both",
    "no password supplied": "it asks for a password. Put yours in ~/.pgpass, or in PGPASSWORD",
    "pg_hba.conf": "its pg_hba.conf does not admit you from here. Ask the operator",
    "not permitted to log in": "that role may not log in. Ask the operator",
    "permission denied for database": "that role may not connect to it. Ask the operator",
    "root certificate file": "no root certificate was found. Give its path as sslrootcert",
    "does not match host name": "its certificate is for another host name. Use that name",
    "invalid ssl": "an ssl setting has a value that libpq does not know. Check its spelling",
    "does not exist": "it has no such database or role. Check the URL",
    "SSL": "the encrypted connection failed. Check sslmode and the certificate",
}


def connect(url: str) -> Raw:
    try:
        settings: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
        # Half of a password with a bare @ or / in it would be taken for these, and sent there.
        if any("@" in str(settings.get(name, "")) for name in ("host", "port", "dbname")):
            raise ValueError
        return psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **settings)
    except (psycopg.ProgrammingError, ValueError) as error:
        failure: MemkernelError = BadInput(
            "That is not a PostgreSQL URL. Write postgresql://NAME@HOST:PORT/DATABASE, and put "
            "the password in ~/.pgpass. In a URL, its signs must be percent-encoded."
        )
        if str(error).startswith("invalid URI query parameter"):
            failure = BadInput(
                "The URL has a setting that libpq does not know. Check the names after its ?, "
                "and percent-encode any ? in the password."
            )
    except psycopg.OperationalError as error:
        failure = _not_connected(without_password(url), str(error))
    # Raised out here, so that it has no context: psycopg's error can quote the URL.
    raise failure


def _not_connected(location: str, message: str) -> StoreError:
    if "too many" in message or "slots are reserved" in message:
        return Unreachable(
            f"{location} has no connection to spare. Nothing was changed. "
            "Shut down idle kernels, or ask the operator to raise max_connections."
        )
    if problem := next((said for sign, said in _REFUSALS.items() if sign in message), None):
        return StoreError(f"Cannot open {location}: {problem}.")
    return Unreachable(
        f"Cannot reach {location}. Nothing was changed. Check that the server is running, and "
        "its host and port; the next call connects again."
    )


def explain(location: str, error: psycopg.Error) -> MemkernelError:
    """The server's own message may quote a row, so only ours are passed on."""
    state = error.sqlstate
    if state in _OURS:
        return _OURS[state](error.diag.message_primary)
    if isinstance(error, errors.LockNotAvailable | errors.DeadlockDetected):
        return StoreBusy(
            f"Another writer holds this space of {location}. Nothing was changed. "
            "Let it finish, and try again."
        )
    if isinstance(error, errors.InsufficientPrivilege):
        return Denied(f"Your role in {location} does not allow that. Nothing was changed.")
    if isinstance(error, errors.UndefinedFunction | errors.UndefinedTable):
        return Denied(
            f"You are no longer enrolled in {location}, or its store is gone. Ask the operator."
        )
    if isinstance(error, errors.DiskFull):
        problem = "the server's disk is full. Nothing was changed. Tell the operator"
    elif isinstance(error, errors.ReadOnlySqlTransaction):
        problem = "it is a read-only replica. Nothing was changed. Open the primary server"
    elif isinstance(error, psycopg.OperationalError) and (state or "08").startswith(("08", "57P")):
        return Unreachable(
            f"The connection to {location} was lost. Nothing was changed. "
            "Try again: the next call connects again."
        )
    else:
        problem = f"PostgreSQL reported {type(error).__name__}. Nothing was changed"
    return StoreError(f"Cannot use {location}: {problem}.")


def refuse_other_format(location: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{location} has the newer format version {version}; this memkernel reads up to "
            f"{FORMAT_VERSION}. It was left untouched. Upgrade jupyter-memkernel."
        )
    if version < FORMAT_VERSION:
        raise StoreError(f"{location} has an older format. Ask the operator to run: team init")
