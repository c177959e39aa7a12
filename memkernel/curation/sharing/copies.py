"""Finding the copies of promoted records, and taking them back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from memkernel.curation.plans import stale
from memkernel.curation.sharing.promoting import SOURCE
from memkernel.curation.sharing.steps import SharingPlan, Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput, Denied, NotFound, StoreError
from memkernel.model.records import Located, Record, checked_ids, each_id
from memkernel.model.spaces import READERS, qualified, split_id
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Message, View, counted
from memkernel.store import plans, promotions, reflections, remarks, revisions, spaces
from memkernel.store.promotions import Link
from memkernel.store.store import REVOKE_PLAN, Space, Transaction


class Promoted(NamedTuple):
    # The number of the original, and its copy as the other space has it.
    original: int
    space: Space
    copy: Record
    editable: bool

    @property
    def id(self) -> str:
        return qualified(self.space.name, self.copy.id)


def follow(tx: Transaction, links: Iterable[Link]) -> tuple[list[Promoted], list[str]]:
    """The copies that still exist, and the spaces in which this user can no longer look."""
    by_target: dict[str, dict[bytes | None, int]] = defaultdict(dict)
    for link in links:
        by_target[link.target][link.identity] = link.record_id
    found: list[Promoted] = []
    for space, role in spaces.others(tx).items() if by_target else ():
        if role != "guest" and (originals := by_target.pop(space.name, None)):
            with tx.beside(space) as there:
                copies = revisions.by_identity(there, filter(None, originals))
            found += (
                Promoted(originals[i], space, c, role not in READERS) for i, c in copies.items()
            )
    return sorted(found, key=lambda own: (own.original, own.space)), sorted(by_target)


class Promotions(Listing[Promoted]):
    frame_columns = ("id", "copy", "to", "why", "text")

    def __init__(self, tx: Transaction) -> None:
        found, self._unreached = follow(tx, promotions.every(tx))
        super().__init__(found)

    def _row(self, item: Promoted) -> dict[str, Any]:
        copy = item.copy
        why = copy.extra.get("promoted_from", {}).get("why")
        values = (f"{copy.type[0]}{item.original}", item.id, item.space.name, why, copy.text)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        rows: Cells = [[self._row(p)["id"], p.id, p.copy.passage()] for p in self[:ROWS_SHOWN]]
        notes = [
            f"Others went to {name}, which you can no longer read." for name in self._unreached
        ]
        headline = f"{counted(len(self), 'record')} promoted from here"
        return View(headline, ["original", "copy", ""], rows, [*self._cut_note(), *notes])


def _place(tx: Transaction, id_: str) -> tuple[str | None, str]:
    space, own = split_id(id_)
    space = id_.space if isinstance(id_, Located) else space
    return None if space == tx.space_name else space, str(own)


def _chosen(access: Access, tx: Transaction, given: object) -> list[Promoted]:
    """The copies of these originals, and those that are named as in lab/a17."""
    found, named = list[Promoted](), [_place(tx, id_) for id_ in each_id(given)]
    originals = access.require(tx, checked_ids([id_ for name, id_ in named if not name]))
    copies, unreached = follow(tx, promotions.of(tx, [record.number for record in originals]))
    if unreached:
        raise Denied(
            f"You are no longer in {unreached[0]}. Ask an editor there to forget the copy."
        )
    copied = {own.original for own in copies}
    if bare := next((record for record in originals if record.number not in copied), None):
        raise NotFound(f"{bare.id} has no promoted copy. The list of promotions shows which do.")
    roles = spaces.visible(tx)
    for name in dict.fromkeys(name for name, _ in named if name):
        with tx.beside(space := spaces.named(tx, name)) as there:
            records = revisions.require(there, [id_ for own, id_ in named if own == name])
        found += (Promoted(0, space, copy, roles[space] not in READERS) for copy in records)
    for own in (*copies, *found):
        if own.copy.source != SOURCE or own.space.id == tx.space:
            raise BadInput(f"{own.id} is not a copy in another space. Forget or retire it instead.")
        if not own.editable:
            raise Denied(f"You can only read {own.space.name}. Ask an editor to revoke {own.id}.")
    if not (copies or found):
        raise BadInput("Give the ids of promoted records, or of their copies.")
    return list({own.id: own for own in (*copies, *found)}.values())


def preview(access: Access, given: object) -> SharingPlan:
    with access.write() as tx:
        copies = _chosen(access, tx, given)
        bound = [[own.space.id, own.copy.number, own.copy.revision] for own in copies]
        code = plans.save(tx, REVOKE_PLAN, {"copies": bound})
    steps = [
        Step(
            own.copy.from_outside(own.space.name),
            "delete, with its edits" if own.copy.revision > 1 else "delete",
        )
        for own in copies
    ]
    notes = [
        "The originals stay, and can be promoted again. What members have read stays with them."
    ]
    summary = f"revoke {counted(len(steps), 'promoted record')}"
    return SharingPlan(steps, code, summary, notes, partial(apply, access))


def apply(access: Access, code: str) -> Message:
    with access.write() as tx:
        plan = plans.claim(tx, code)
        known = {space.id: space for space in spaces.visible(tx)}
        wanted: dict[Space, dict[int, int]] = defaultdict(dict)
        for space_id, number, revision in sorted(plan.body["copies"]):
            if space_id not in known:
                raise stale(plan.code, 1)
            wanted[known[space_id]][number] = revision
        for space, bound in wanted.items():
            with tx.beside(space, write=True) as there:
                copies = revisions.latest(there, bound)
                if n := sum(n not in copies or copies[n].revision != at for n, at in bound.items()):
                    raise stale(plan.code, n)
                _delete(there, list(copies.values()))
            gone = {(space.name, copy.identity) for copy in copies.values()}
            promotions.drop(tx, [link for link in promotions.every(tx) if link[1:] in gone])
        plans.finish(tx, plan.code, {})
    return _read_back(access, wanted)


def _delete(tx: Transaction, copies: Sequence[Record]) -> None:
    numbers = [copy.number for copy in copies]
    reflections.drop_of_turns(tx, numbers)
    revisions.erase(tx, numbers)
    remarks.drop(tx, numbers)
    keys.settle(Writer(tx), copies)
    tx.schedule_erasure()


def _read_back(access: Access, deleted: dict[Space, dict[int, int]]) -> Message:
    obstacle = None
    for space, numbers in deleted.items():
        store = access.beside(space).store
        with store.read() as tx:
            if revisions.all_revisions(tx, numbers):
                raise StoreError(f"A copy is still in {space.name}. Revoke it again.")
        obstacle = store.finish_erasure(wait=2) or obstacle
    count, names = sum(map(len, deleted.values())), ", ".join(space.name for space in deleted)
    pending = f" The store's files are not clean yet: {obstacle}." if obstacle else ""
    return Message(
        f"Revoked {counted(count, 'record')}, and read back from {names}: gone.{pending}"
    )
