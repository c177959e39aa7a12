"""Which procedures are skills, and how long each has gone unused. No state is stored."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, View, counted
from memkernel.search.selection import DISTRUSTED
from memkernel.store import standing, usage
from memkernel.store.store import Transaction

STATES = ACTIVE, STALE, ARCHIVED = "active", "stale", "archived"
STALE_AFTER = timedelta(days=30)
ARCHIVED_AFTER = timedelta(days=90)


class Skill(NamedTuple):
    atom: Record
    state: str
    last_used: datetime

    @property
    def id(self) -> str:
        return self.atom.id


def skills_among(tx: Transaction, records: Iterable[Record]) -> list[Skill]:
    """Those that an agent can follow: of a contested key, it could not tell which."""
    atoms = {
        r.number: r
        for r in records
        if (r.type, r.kind, r.status) == ("atom", "procedure", "current")
        and not r.is_expired(tx.now)
    }
    for number, net in standing.net_votes(tx, list(atoms)):
        if net <= -DISTRUSTED:
            del atoms[number]
    used, skills = usage.last_used(tx, atoms), []
    for number, atom in sorted(atoms.items()):
        last = used.get(number, atom.known_from)
        idle = tx.now - last
        state = ARCHIVED if idle >= ARCHIVED_AFTER else STALE if idle >= STALE_AFTER else ACTIVE
        skills.append(Skill(atom, state, last.astimezone(tx.zone)))
    return skills


class SkillList(Listing[Skill]):
    frame_columns = ("id", "state", "last_used", "text", "key", "scope")

    @property
    def ids(self) -> list[str]:
        return [skill.id for skill in self]

    def _row(self, item: Skill) -> dict[str, Any]:
        atom = item.atom
        values = (atom.id, item.state, item.last_used, atom.text, atom.key, atom.scope)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        if not self:
            return View("No skills. An atom of the kind procedure is one.")
        rows: Cells = [
            [skill.id, skill.state, f"{skill.last_used:%Y-%m-%d}", skill.atom.passage()]
            for skill in self[:ROWS_SHOWN]
        ]
        columns = ["id", "state", "last used", "procedure"]
        return View(counted(len(self), "skill"), columns, rows, self._cut_note())
