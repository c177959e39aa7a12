"""What an agent may be given, and the note that it was."""

from collections.abc import Iterable, Sequence

from memkernel.memory.access import Access
from memkernel.memory.scribe import Note
from memkernel.memory.wiki.results import Page
from memkernel.model.errors import NotFound
from memkernel.model.records import LIVE, Record
from memkernel.search.selection import DISTRUSTED
from memkernel.store import edges, revisions, standing
from memkernel.store.store import Transaction


def withheld(access: Access, tx: Transaction) -> set[int]:
    """The records that votes hide from this reader."""
    votes = standing.net_votes(tx) if access.bound else []
    return {number for number, net in votes if net <= -DISTRUSTED}


def readable(access: Access, tx: Transaction, records: Iterable[Record]) -> list[Record]:
    hidden = withheld(access, tx)
    return [record for record in records if record.number not in hidden]


def require_served(access: Access, tx: Transaction, ids: Sequence[str]) -> list[Record]:
    """The records with these ids. An agent is given only those that it could recall."""
    records, hidden = access.require(tx, ids), withheld(access, tx)
    for record in records if access.bound else ():
        if why := "was voted down" if record.number in hidden else _lapse(record, tx):
            later = _successors(access, tx, record)
            advice = f"Use {', '.join(later)}." if later else "Search for what holds now."
            raise NotFound(f"{record.id} {why}, so it is not given to agents. {advice}")
    return records


def _lapse(record: Record, tx: Transaction) -> str | None:
    if record.status not in LIVE:
        return f"is {record.status}"
    return "has expired" if record.is_expired(tx.now) else None


def _successors(access: Access, tx: Transaction, record: Record) -> list[str]:
    """What stands in its place now, after any number of corrections."""
    met, latest = {record.number}, {record.number}
    while latest:
        links = edges.touching(tx, latest, "supersedes")
        latest = {link.source for link in links if link.target in latest} - met
        met |= latest
    seen = filter(access.sight(), revisions.latest(tx, met).values())
    return [own.id for own in readable(access, tx, seen) if not _lapse(own, tx)]


def note_served(access: Access, records: Iterable[Record]) -> None:
    if access.watched and (ids := {id_ for record in records for id_ in _given_with(record)}):
        access.scribe.note(Note(access.agent, access.clock.now(), [int(i[1:]) for i in ids]))


def _given_with(record: Record) -> list[str]:
    """A page comes with the text of what it cites."""
    links = record.links.values() if isinstance(record, Page) else ()
    return [record.id, *(to.id for to in links if to.id and to.text)]
