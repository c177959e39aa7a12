"""What an agent may be given, and the note that it was."""

from collections.abc import Iterable

from memkernel.memory.access import Access
from memkernel.memory.wiki.results import Page
from memkernel.model.records import Record
from memkernel.search.selection import DISTRUSTED
from memkernel.store import standing
from memkernel.store.store import Transaction


def withheld(access: Access, tx: Transaction) -> set[int]:
    """The records that votes hide from this reader."""
    votes = standing.net_votes(tx) if access.bound else []
    return {number for number, net in votes if net <= -DISTRUSTED}


def readable(access: Access, tx: Transaction, records: Iterable[Record]) -> list[Record]:
    hidden = withheld(access, tx)
    return [record for record in records if record.number not in hidden]


def note_served(access: Access, records: Iterable[Record]) -> None:
    if access.actor.startswith("agent:") and (ids := {i for r in records for i in _given_with(r)}):
        with access.write() as tx:
            numbers = [int(id_[1:]) for id_ in ids]
            standing.note_served(tx, access.actor.removeprefix("agent:"), numbers)


def _given_with(record: Record) -> list[str]:
    """A page comes with the text of what it cites."""
    links = record.links.values() if isinstance(record, Page) else ()
    return [record.id, *(to.id for to in links if to.id and to.text)]
