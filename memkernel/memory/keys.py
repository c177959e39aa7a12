"""One current value for each key in a scope, and one atom taking another's place."""

from collections.abc import Iterable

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
    for scope, key in {(r.scope, r.key or "") for r in touched if is_keyed(r)}:
        live = [r for r in revisions.atoms_keyed(writer.tx, scope, key) if is_live(writer.tx, r)]
        status = "contested" if len({statement(r.text) for r in live}) > 1 else "current"
        for atom in live:
            if atom.status != status:
                writer.revise(atom, "contest" if status == "contested" else "settle", status=status)


def supersede(writer: Writer, successor: Record, replaced: Iterable[Record]) -> None:
    for old in replaced:
        until = max(old.at, successor.at)
        writer.revise(old, "supersede", status="superseded", valid_until=until)
        edges.add(writer.tx, Edge(successor.number, old.number, SUPERSEDES))


def successors(tx: Transaction, record: Record) -> list[Record]:
    links = edges.touching(tx, [record.number], SUPERSEDES)
    return list(
        revisions.latest(tx, [e.source for e in links if e.target == record.number]).values()
    )
