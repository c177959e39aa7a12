"""What identifies a record outside its store, where ids differ.

An imported or captured record has its identity in its source. Any other has one that is derived
from its store's first key, its id and the time of its first revision, so nothing is kept for it.
"""

from collections.abc import Sequence

from memkernel.model.clock import to_micros
from memkernel.model.records import Record
from memkernel.store import revisions, tombstones
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Key

_NUMBER_BYTES = 8
# Shorter than an identity in a source, so that the two cannot be confused.
_DERIVED_BYTES = 18


def is_derived(identity: bytes) -> bool:
    return len(identity) == _DERIVED_BYTES


def derived(key: Key, first: Record) -> bytes:
    # Two copies of one store share their key and go on to give out the same ids, at other times.
    digest = key.digest("identity", f"{first.id} {to_micros(first.known_from)}")
    return (first.number.to_bytes(_NUMBER_BYTES) + digest)[:_DERIVED_BYTES]


def of_history(key: Key, history: Sequence[Record]) -> bytes:
    return revisions.own_identity(history[-1]) or derived(key, history[0])


def of(tx: Transaction, records: Sequence[Record]) -> list[bytes]:
    key = tombstones.key_ring(tx)[0]
    revised = [r.number for r in records if r.revision > 1 and not r.identity]
    histories = revisions.all_revisions(tx, revised)
    return [of_history(key, histories.get(record.number, [record])) for record in records]


def find(tx: Transaction, incoming: Sequence[Record]) -> dict[bytes | None, Record]:
    """What the store has of records whose `identity` is the lasting one, by that identity."""
    wanted = {record.identity for record in incoming if record.identity}
    numbers = [int.from_bytes(i[:_NUMBER_BYTES], signed=True) for i in wanted if is_derived(i)]
    candidates = list(revisions.latest(tx, numbers).values())
    pairs = zip(of(tx, candidates), candidates, strict=True)
    found: dict[bytes | None, Record] = {own: r for own, r in pairs if own in wanted}
    found |= {revisions.own_identity(r): r for r in revisions.withdrawn(tx, incoming).values()}
    return found | revisions.by_identity(tx, wanted)
