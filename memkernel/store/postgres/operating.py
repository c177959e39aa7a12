"""What a database's operator does: preparing it, and enrolling and removing users."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import psycopg
from psycopg import errors, sql

from memkernel.model.addresses import without_password
from memkernel.model.errors import BadInput, Denied, NotFound, StoreError
from memkernel.store.postgres import connecting
from memkernel.store.postgres.connecting import FORMAT_VERSION, Raw

# The files of each format version. Append only.
_STEPS = {1: ("v1_tables", "v1_access", "v1_spaces")}
_OLDEST_SERVER = 150_000
# Two operators at once take turns. The number is "MEMK".
_LOCK = "SELECT pg_advisory_xact_lock(1296387403)"


@contextmanager
def operating(url: str) -> Iterator[Raw]:
    location = without_password(url)
    try:
        with connecting.connect(url) as raw:
            raw.execute("SET search_path = memkernel")
            yield raw
    except errors.InsufficientPrivilege:
        raise _not_operator(location) from None
    except psycopg.Error as error:
        raise connecting.explain(location, error) from None


def _not_operator(location: str) -> Denied:
    return Denied(
        f"Only the operator can do that in {location}. Nothing was changed. Connect as the "
        "database's owner, or after team init as the role that ran it."
    )


def _version(raw: Raw, location: str) -> int:
    """0 in a database that has no store. Refuses whoever does not own the one that it has."""
    schemas = raw.execute(
        "SELECT pg_has_role(nspowner, 'USAGE'), EXISTS (SELECT FROM pg_class "
        "WHERE relnamespace = n.oid AND relname = 'format') "
        "FROM pg_namespace n WHERE nspname = 'memkernel'"
    ).fetchall()
    if not schemas:
        return 0
    ((owns, is_ours),) = schemas
    if not is_ours:
        raise StoreError(
            f"{location} has another program's schema named memkernel. Use another database."
        )
    if not owns:
        raise _not_operator(location)
    return int(raw.execute("SELECT version FROM format").fetchall()[0][0])


def require_store(raw: Raw, url: str) -> None:
    location = without_password(url)
    if not (version := _version(raw, location)):
        raise NotFound(f"{location} has no memkernel store. First run: memkernel team init URL")
    connecting.refuse_other_format(location, version)


def init(url: str) -> bool:
    """Make the store, or bring it up to date. False if there was nothing to do."""
    location = without_password(url)
    with operating(url) as raw, raw.transaction():
        if raw.info.server_version < _OLDEST_SERVER:
            raise StoreError(f"{location} is older than PostgreSQL 15. Upgrade the server.")
        if raw.info.parameter_status("server_encoding") != "UTF8":
            raise StoreError(f"{location} is not in UTF-8. Create it with ENCODING 'UTF8'.")
        raw.execute(_LOCK)
        if (version := _version(raw, location)) >= FORMAT_VERSION:
            connecting.refuse_other_format(location, version)
            return False
        for step in range(version + 1, FORMAT_VERSION + 1):
            for name in _STEPS[step]:
                raw.execute((files(__package__) / f"{name}.sql").read_bytes())
        raw.execute("UPDATE format SET version = $1", [FORMAT_VERSION])
        if not version:
            _enrol(raw, raw.execute("SELECT session_user").fetchall()[0][0])
    return True


def add_user(url: str, name: str) -> tuple[bool, bool]:
    """Whether the role is new here, and whether its privileges pass over row-level security."""
    with operating(url) as raw, raw.transaction():
        raw.execute(_LOCK)
        require_store(raw, url)
        roles = raw.execute(
            "SELECT rolcanlogin, EXISTS (SELECT FROM pg_roles o WHERE pg_has_role(r.oid, o.oid, "
            "'MEMBER') AND (o.rolsuper OR o.rolbypassrls OR o.rolcreaterole OR o.oid = n.nspowner "
            "OR o.rolname ~ '^pg_(read|write|execute)_server')) OR rolreplication "
            "FROM pg_roles r, pg_namespace n WHERE rolname::text = $1 AND nspname = 'memkernel'",
            [name],
        ).fetchall()
        if not roles:
            raise NotFound(
                f"The server has no role {name}, and case matters. Make one first: createuser -P"
            )
        ((logs_in, unbound),) = roles
        if not logs_in:
            raise BadInput(f"The role {name} cannot log in. Enrol each person's own role.")
        return _enrol(raw, name), unbound


def _enrol(raw: Raw, name: str) -> bool:
    raw.execute(_usage("GRANT {} TO {}", name))
    if raw.execute("SELECT FROM users WHERE name = $1", [name]).rowcount:
        return False
    ((space,),) = raw.execute("SELECT new_space($1, 0)", [f"~{name}"]).fetchall()
    raw.execute("INSERT INTO users VALUES ($1, $2)", [name, space])
    raw.execute("INSERT INTO members VALUES ($1, $2, 'owner')", [name, space])
    return True


def _usage(statement: str, name: str) -> sql.Composed:
    usage = sql.SQL("USAGE ON SCHEMA memkernel, memkernel_space")
    return sql.SQL(statement).format(usage, sql.Identifier(name))


def remove_user(url: str, name: str, *, confirmed: bool) -> tuple[int, list[str]]:
    """The records of their personal space, and the shared spaces that pass to the operator."""
    with operating(url) as raw, raw.transaction():
        raw.execute(_LOCK)
        require_store(raw, url)
        sql_text = "SELECT personal, name = session_user FROM users WHERE name::text = $1"
        if not (found := raw.execute(sql_text, [name]).fetchall()):
            raise NotFound(f"{name} is not enrolled. Check the name.")
        ((personal, is_caller),) = found
        if is_caller:
            raise BadInput("The operator stays enrolled. Give another user's name.")
        ((records,),) = raw.execute(
            "SELECT count(DISTINCT record_id) FROM revisions WHERE space_id = $1", [personal]
        ).fetchall()
        orphans = raw.execute(
            "SELECT id, name FROM spaces WHERE shared = 1 AND NOT EXISTS (SELECT FROM members "
            "WHERE space_id = id AND role = 'owner' AND member <> $1) ORDER BY name",
            [name],
        ).fetchall()
        if confirmed:
            _enrol(raw, raw.execute("SELECT session_user").fetchall()[0][0])
            raw.execute("DELETE FROM users WHERE name = $1", [name])
            raw.execute("SELECT drop_space($1)", [personal])
            raw.cursor().executemany(
                "INSERT INTO members VALUES (session_user, $1, 'owner') "
                "ON CONFLICT (member, space_id) DO UPDATE SET role = 'owner'",
                [(id_,) for id_, _ in orphans],
            )
            if raw.execute("SELECT FROM pg_roles WHERE rolname = $1", [name]).rowcount:
                raw.execute(_usage("REVOKE {} FROM {}", name))
        return records, [space for _, space in orphans]
