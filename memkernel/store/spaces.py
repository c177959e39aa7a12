"""The spaces that a user can see, and on a server their members and grants."""

import secrets
from collections.abc import Collection
from hashlib import sha256
from typing import NamedTuple

from memkernel.model.errors import BadInput, NotFound
from memkernel.model.spaces import PERSONAL, typed_name
from memkernel.store import copying, settings
from memkernel.store.store import Space, Transaction


class Grant(NamedTuple):
    """One page, or those of a scope under a folder, open to someone who is no member."""

    grantee: str
    record_id: int | None = None
    scope: str | None = None
    folder: str | None = None

    def opens(self, id_: str, scope: str, path: str) -> bool:
        in_folder = scope == self.scope and path.startswith(self.folder or "\0")
        return in_folder or id_ == f"p{self.record_id}"


def visible(tx: Transaction) -> dict[Space, str]:
    """Each space with the user's role in it, their own first."""
    rows = tx.rows("SELECT id, name, role FROM my_spaces")
    rows.sort(key=lambda row: (row[1] != PERSONAL, row[1]))
    return {Space(id_, name, name != PERSONAL): role for id_, name, role in rows}


def others(tx: Transaction) -> dict[Space, str]:
    found = visible(tx) if tx.state.others else {}
    return {space: role for space, role in found.items() if space.id != tx.space}


def _mark(space: Space) -> str:
    """Neither a name that is taken again nor an id on another server inherits the trust."""
    return sha256(f"{space.id} {space.name}".encode()).hexdigest()[:32]


def untrusted(home: Transaction, among: Collection[Space]) -> list[Space]:
    """Those that the user's agents do not read. Anyone can add a user to a space, in any role."""
    marks = settings.get(home, settings.TRUSTED) if home.user and among else None
    return [s for s in among if marks is not None and s.shared and _mark(s) not in marks]


def set_trust(home: Transaction, space: Space, *, trusted: bool) -> None:
    marks = settings.get(home, settings.TRUSTED).keys() - {_mark(space)}
    marks |= {_mark(space)} if trusted else set()
    settings.put(home, settings.TRUSTED, dict.fromkeys(sorted(marks), True))


def named(tx: Transaction, given: object, *, trusted: bool = False) -> Space:
    name, known = typed_name(given), {space.name: space for space in visible(tx)}
    for space in untrusted(tx, list(known.values())) if trusted else ():
        del known[space.name]
    if name not in known:
        raise NotFound(f"You have no space named {name}. Yours are: {', '.join(known)}.")
    return known[name]


def create(tx: Transaction, name: str) -> Space:
    if tx.user:
        space = Space(tx.one("SELECT create_space(?)", [name])[0], name, True)
        set_trust(tx, space, trusted=True)
        return space
    if any(space.name == name for space in visible(tx)):
        raise BadInput(f"There is a space named {name}. Choose another name.")
    (id_,), (key,) = tx.new_ids("space"), tx.new_ids("key")
    tx.execute("INSERT INTO spaces (id, name, shared) VALUES (?, ?, 1)", [id_, name])
    tx.execute("INSERT INTO keys VALUES (?, ?, ?)", [key, id_, secrets.token_bytes(32)])
    return Space(id_, name, True)


def delete(tx: Transaction, space: Space) -> None:
    """`tx` is on another space, which takes over the duty of cleaning the files."""
    if tx.user:
        tx.rows("SELECT delete_space(?) IS NULL", [space.id])
    else:
        for table in copying.TABLES:
            tx.execute(f"DELETE FROM {table} WHERE space_id = ?", [space.id])
        tx.execute("DELETE FROM spaces WHERE id = ?", [space.id])
    tx.log("apply", [None])
    tx.schedule_erasure()


def users(tx: Transaction) -> list[str]:
    return sorted(name for (name,) in tx.rows("SELECT name FROM users")) if tx.user else []


def members(tx: Transaction, space: Space) -> dict[str, str]:
    sql = "SELECT member, role FROM members WHERE space_id = ? ORDER BY member"
    return dict(tx.rows(sql, [space.id])) if tx.user else {}


def set_member(tx: Transaction, space: Space, user: str, role: str | None) -> None:
    tx.rows("SELECT set_member(?, ?, ?) IS NULL", [space.id, user, role])


def grants(tx: Transaction) -> list[Grant]:
    sql = f"SELECT DISTINCT {', '.join(Grant._fields)} FROM grants WHERE space_id = ? ORDER BY 1, 2"
    return list(map(Grant._make, tx.rows(sql, [tx.space]))) if tx.user else []


def add_grant(tx: Transaction, grant: Grant) -> None:
    tx.insert("grants", Grant._fields, [grant])


def decline_grants(tx: Transaction, space: Space) -> None:
    tx.execute("DELETE FROM grants WHERE space_id = ? AND grantee = ?", [space.id, tx.user])


def drop_grant(tx: Transaction, grant: Grant) -> None:
    same = " AND ".join(f"{name} IS NOT DISTINCT FROM ?" for name in Grant._fields)
    tx.execute(f"DELETE FROM grants WHERE space_id = ? AND {same}", [tx.space, *grant])
