"""Letting an atom apply more widely: from its task to its project, or on to the host or global."""

from collections.abc import Sequence

from memkernel.memory import atoms
from memkernel.memory.access import Access
from memkernel.memory.atoms import Remembered
from memkernel.memory.serving import require_served
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import Record, Records, checked_ids
from memkernel.model.scopes import breadth
from memkernel.model.spaces import WIDER_SCOPES
from memkernel.store import edges
from memkernel.store.store import Transaction

MOST_PROMOTED = 20
REASON_CHARACTERS = 500


def _without_task(atom: Record) -> tuple[str, ...]:
    return tuple(tag for tag in atom.tags if not tag.startswith("task:"))


def target(access: Access, to: object) -> str:
    return access.place.scope(limits.checked_choice(to, "scope", WIDER_SCOPES))


def promotable(access: Access, tx: Transaction, given: object, scope: str) -> list[Record]:
    ids = checked_ids(given)
    if not 0 < len(ids) <= MOST_PROMOTED:
        raise BadInput(f"Give from 1 to {MOST_PROMOTED} ids to promote.")
    found = require_served(access, tx, ids)
    for atom in found:
        if atom.type != "atom" or atom.status != "current":
            raise BadInput(f"{atom.id} is not a current atom. Only those can be promoted.")
        if atom.scope == scope and _without_task(atom) == atom.tags:
            raise BadInput(f"{atom.id} already applies there. Choose a wider scope.")
        if breadth(atom.scope) > breadth(scope):
            raise BadInput(f"{atom.id} already applies more widely than that. Leave it out.")
    return found


def promote(
    access: Access, writer: Writer, found: Sequence[Record], scope: str, why: str
) -> Records:
    """Within its scope an atom loses its task. Elsewhere it is copied, and edits do not follow."""
    promoted: list[Record] = []
    for atom in found:
        if atom.scope == scope:
            promoted.append(writer.revise(atom, "promote", tags=_without_task(atom)))
        else:
            promoted.append(copy := _copy(access, writer, atom, scope, why))
            edges.add(writer.tx, edges.Edge(copy.number, atom.number, "derived_from"))
    return Records(promoted, "Promoted {}.")


def _copy(access: Access, writer: Writer, atom: Record, scope: str, why: str) -> Remembered:
    kept = ("text", "kind", "key", "at", "expires", "stated_by", "quote")
    given = {name: value for name in kept if (value := getattr(atom, name))}
    reason = f"{atom.why} Promoted: {why}" if atom.why else f"Promoted: {why}"
    given |= {"scope": scope, "tags": _without_task(atom), "why": reason}
    return atoms.remember_within(access, writer, given)
