"""What an agent may be given, and the note that it was."""

from collections.abc import Iterable

from memkernel.memory.access import Access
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
    if access.actor.startswith("agent:") and (numbers := [record.number for record in records]):
        with access.write() as tx:
            standing.note_served(tx, access.actor.removeprefix("agent:"), numbers)
