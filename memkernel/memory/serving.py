"""What an agent may be given, and the note that it was."""

from collections.abc import Iterable, Sequence

from memkernel.memory.access import Access
from memkernel.memory.scribe import Note
from memkernel.memory.wiki.results import Page
from memkernel.model.records import Record
from memkernel.search.selection import DISTRUSTED
from memkernel.store import revisions, standing
from memkernel.store.store import Transaction


def withheld(access: Access, tx: Transaction) -> set[int]:
    """The records that votes hide from this reader."""
    votes = standing.net_votes(tx) if access.bound else []
    return {number for number, net in votes if net <= -DISTRUSTED}


def readable(access: Access, tx: Transaction, records: Iterable[Record]) -> list[Record]:
    hidden = withheld(access, tx)
    return [record for record in records if record.number not in hidden]


def require_served(access: Access, tx: Transaction, ids: Sequence[str]) -> list[Record]:
    """The records with these ids. To an agent, only those that it could recall exist."""
    if not access.bound:
        return access.require(tx, ids)
    wanted, hidden = access.filter({}), withheld(access, tx)
    return revisions.require(
        tx, ids, lambda record: record.number not in hidden and not wanted.objection(record, tx.now)
    )


def note_served(access: Access, records: Iterable[Record]) -> None:
    if access.watched and (ids := {id_ for record in records for id_ in _given_with(record)}):
        access.scribe.note(Note(access.agent, access.clock.now(), [int(i[1:]) for i in ids]))


def _given_with(record: Record) -> list[str]:
    """A page comes with the text of what it cites."""
    links = record.links.values() if isinstance(record, Page) else ()
    return [record.id, *(to.id for to in links if to.id and to.text)]
