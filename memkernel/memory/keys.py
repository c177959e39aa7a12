"""One current value for each key in a scope, and one atom taking another's place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memkernel.memory.writer import Writer
from memkernel.model.records import LIVE, Record
from memkernel.store import edges, revisions
from memkernel.store.edges import Edge
from memkernel.store.store import Transaction
from memkernel.text.folding import statement

SUPERSEDES = "supersedes"


def is_live(tx: Transaction, record: Record) -> bool:
    return record.status in LIVE and not record.is_expired(tx.now)


def is_keyed(record: Record) -> bool:
    return record.type == "atom" and bool(record.key)


def rivals(tx: Transaction, atom: Record) -> list[Record]:
    """Live atoms that give another value for this atom's key."""
    holders = revisions.atoms_keyed(tx, atom.scope, atom.key or "") if is_keyed(atom) else []
    value = statement(atom.text)
    return [r for r in holders if is_live(tx, r) and statement(r.text) != value]


def settle(writer: Writer, touched: Iterable[Record]) -> None:
    """Mark the values of these records' keys contested if they disagree, and current if not."""
    tx = writer.tx
    keys_by_scope: dict[str, set[str]] = defaultdict(set)
    for record in filter(is_keyed, touched):
        keys_by_scope[record.scope].add(record.key or "")
    holders: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for scope, keys in keys_by_scope.items():
        for atom in revisions.atoms_keyed_by_any(tx, scope, keys):
            if is_live(tx, atom):
                holders[scope, statement(atom.key or "")].append(atom)
    wrong: dict[str, list[Record]] = defaultdict(list)
    for live in holders.values():
        status = "contested" if len({statement(r.text) for r in live}) > 1 else "current"
        wrong[status] += [atom for atom in live if atom.status != status]
    for status, atoms in wrong.items():
        action = "contest" if status == "contested" else "settle"
        writer.revise_many([(atom, {"status": status}) for atom in atoms], action)


def supersede(writer: Writer, successor: Record, replaced: Iterable[Record]) -> None:
    supersede_each(writer, [(successor, old) for old in replaced], "supersede")


def supersede_each(writer: Writer, pairs: Sequence[tuple[Record, Record]], action: str) -> None:
    """In each pair, the first record takes the place of the second."""
    edits = [
        (old, {"status": "superseded", "valid_until": max(old.at, new.at)}) for new, old in pairs
    ]
    writer.revise_many(edits, action)
    edges.add_many(writer.tx, [Edge(new.number, old.number, SUPERSEDES) for new, old in pairs])


def successors(tx: Transaction, record: Record) -> list[Record]:
    links = edges.touching(tx, [record.number], SUPERSEDES)
    return list(
        revisions.latest(tx, [e.source for e in links if e.target == record.number]).values()
    )
