"""Copying chosen records into a shared space, with where they came from and why."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memkernel.curation.plans import stale
from memkernel.curation.sharing.steps import SharingPlan, Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.guard import Guard, refuse_forgotten
from memkernel.memory.serving import require_served
from memkernel.memory.writer import CONTENT, Writer
from memkernel.model.errors import BadInput, Blocked, Denied, Stale
from memkernel.model.links import recite
from memkernel.model.records import LIVE, Record, Records, checked_ids
from memkernel.model.scopes import GLOBAL
from memkernel.model.spaces import PERSONAL, READERS
from memkernel.model.views import counted
from memkernel.store import plans, promotions, receipts, revisions, spaces, tombstones
from memkernel.store.promotions import Link
from memkernel.store.receipts import Note
from memkernel.store.store import PROMOTE_PLAN, Space, Transaction

SOURCE = "promoted"
MOST_PROMOTED = 10_000

# The rest tells of the owner's machine, files and conversations.
_COPIED = (
    *("type", "text", "title", "kind", "key", "why", "speaker"),
    *("at", "valid_until", "expires", "stated_by"),
)


def target(tx: Transaction, name: object) -> Space:
    space = spaces.named(tx, name)
    if space.id == tx.space or not space.shared:
        raise BadInput("Records are promoted to another, shared space. Give its name.")
    if (role := spaces.visible(tx)[space]) in READERS:
        raise Denied(
            f"You are a {role} in {space.name}. Ask one of its admins to make you an editor."
        )
    return space


def promotable(access: Access, tx: Transaction, given: object) -> list[Record]:
    if not 0 < len(ids := checked_ids(given)) <= MOST_PROMOTED:
        raise BadInput(f"Give from 1 to {MOST_PROMOTED:,} ids to promote.")
    found = require_served(access, tx, ids)
    if idle := next((r for r in found if r.status not in LIVE or r.is_expired(tx.now)), None):
        state = "expired" if idle.status in LIVE else idle.status
        raise BadInput(f"{idle.id} is {state}, so it cannot be promoted. Leave it out.")
    return sorted(found, key=lambda record: record.number)


def _shared_scope(record: Record) -> str:
    """A project with no git origin is named by a private path, which is no teammate's project."""
    return GLOBAL if Path(record.scope.removeprefix("project:")).is_absolute() else record.scope


class _Move(NamedTuple):
    step: Step
    # Its earlier copy, or another's record that says the same.
    copy: Record | None = None
    twin: Record | None = None

    @property
    def binding(self) -> int:
        return self.copy.revision if self.copy else -bool(self.twin)


class _Promotion:
    """Reads the source's side when it is made, and then works in the target's transaction."""

    def __init__(self, tx: Transaction, records: Sequence[Record], space: Space, why: str) -> None:
        self.records, self._space = records, space
        # It names this space among all others, and tells nothing of its key.
        mark = tombstones.key_ring(tx)[0].digest("space", "").hex()
        self.identity = partial(revisions.source_identity, SOURCE, mark)
        owner = f"~{tx.user}" if tx.user and tx.space_name == PERSONAL else tx.space_name
        self._origin = {"space": owner, "by": tx.user, "at": tx.now.isoformat(), "why": why}

    def links(self, records: Iterable[Record]) -> list[Link]:
        return [Link(r.number, self._space.name, self.identity(r.id)) for r in records]

    def draft(self, record: Record) -> Record:
        origin = {**self._origin, "id": record.id, "revision": record.revision}
        member = {"member": self._origin["by"]} if self._origin["by"] else {}
        return Record(
            **{name: getattr(record, name) for name in _COPIED},
            scope=_shared_scope(record),
            details={**member, **record.details} if record.type == "commitment" else record.details,
            tags=tuple(tag for tag in record.tags if not tag.startswith("task:")),
            # Turns of one conversation stay neighbours, and its name stays private.
            session=record.session and self.identity(record.session).hex()[-12:],
            known_from=record.known_from,
            source=SOURCE,
            source_id=f"{self._origin['space']}/{record.id}",
            extra={"promoted_from": {name: v for name, v in origin.items() if v}},
            identity=self.identity(record.id),
        )

    def moves(self, there: Transaction) -> list[_Move]:
        refuse_forgotten(there, str(self._origin["why"]))
        drafts = list(map(self.draft, self.records))
        copies = revisions.by_identity(there, [self.identity(r.id) for r in self.records])
        moves = []
        for record, draft, verdict in zip(
            self.records, drafts, Guard(there).screen(drafts), strict=True
        ):
            if not isinstance(verdict, Record) or verdict.redacted:
                raise Blocked(
                    f"{record.id} holds something that was forgotten in {self._space.name}. "
                    "Leave it out."
                )
            moves.append(self._move(there, record, draft, copies.get(draft.identity)))
        return moves

    def _move(
        self, there: Transaction, record: Record, draft: Record, copy: Record | None
    ) -> _Move:
        name = self._space.name
        pages = (
            revisions.pages_at(there, draft.scope, draft.key or "") if draft.type == "page" else ()
        )
        if page := next((page for page in pages if page.status in LIVE and page != copy), None):
            raise BadInput(
                f"{name} has another page at the path of {record.id}: {name}/{page.id}. "
                "Move one of the two first."
            )
        effects, atoms = ["update its copy" if copy else "copy"], list[Record]()
        if draft.type == "atom":
            atoms = revisions.atoms_saying(there, draft.scope, draft.text)
            effects += [f"contest {name}/{r.id}" for r in keys.rivals(there, draft) if r != copy]
        if not copy and (twin := next((a for a in atoms if keys.is_live(there, a)), None)):
            return _Move(Step(record, f"already there as {name}/{twin.id}"), twin=twin)
        if copy and copy.status not in LIVE:
            effects.append(f"bring back what was {copy.status}")
        elif copy and not there.is_own(copy.author):
            effects.append(f"replace {copy.author}'s edit")
        effects += ["make it global"] * (draft.scope != record.scope)
        return _Move(Step(record, ", ".join(effects)), copy)

    def write(self, writer: Writer, moves: Sequence[_Move]) -> list[Record]:
        tx = writer.tx
        fresh = [step.record for step, copy, twin in moves if not (copy or twin)]
        # Their ids are needed first, for the citations among them.
        numbers = tx.new_ids("record", len(fresh))
        ids = {r.id: f"{r.type[0]}{n}" for r, n in zip(fresh, numbers, strict=True)}
        ids |= {m.step.record.id: other.id for m in moves if (other := m.copy or m.twin)}

        def id_there(id_: str) -> str | None:
            earlier = () if id_ in ids else revisions.by_identity(tx, [self.identity(id_)]).values()
            return next((copy.id for copy in earlier), ids.get(id_))

        new, edits = [], []
        for (record, _), copy, twin in moves:
            draft = replace(self.draft(record), id=ids[record.id], known_from=tx.now, zone=tx.zone)
            recite(draft, id_there)
            if copy:
                edits.append((copy, {name: getattr(draft, name) for name in CONTENT}))
            elif not twin:
                new.append(replace(draft, space=tx.space_name))
        revised = writer.revise_many(edits, "promote")
        writer.add_numbered(new)
        keys.settle(writer, [*new, *revised, *(old for old, _ in edits)])
        return revisions.require(tx, [ids[move.step.record.id] for move in moves])


def preview(access: Access, ids: object, to: object, why: str) -> SharingPlan:
    with access.write() as tx:
        space, records = target(tx, to), promotable(access, tx, ids)
        refuse_forgotten(tx, why)
        promotion = _Promotion(tx, records, space, why)
        with tx.beside(space) as there:
            moves = promotion.moves(there)
            readers = ", ".join(spaces.members(there, space))
        bound = [[record.number, record.revision] for record in records]
        body = {"space": space.id, "records": bound, "there": [m.binding for m in moves]}
        code = plans.save(tx, PROMOTE_PLAN, body)
        receipts.add_notes(tx, code, [Note("reason", None, why)])
    notes = [f"Its members will read them, with your reason: {readers}."] * bool(readers)
    notes.append("Quotes, source files and earlier revisions stay here. Later edits do not follow.")
    summary = f"promote {counted(len(records), 'record')} to {space.name}"
    return SharingPlan([move.step for move in moves], code, summary, notes, partial(apply, access))


def apply(access: Access, code: str) -> Records:
    def chosen(tx: Transaction) -> tuple[list[Record], str]:
        plan = plans.claim(tx, code)
        found = revisions.latest(tx, [number for number, _ in plan.body["records"]])
        if n := sum(n not in found or found[n].revision != at for n, at in plan.body["records"]):
            raise stale(plan.code, n)
        return list(found.values()), receipts.notes(tx, plan.code)[0].text

    with access.store.read() as tx:
        body = plans.claim(tx, code).body
        if not (name := next((s.name for s in spaces.visible(tx) if s.id == body["space"]), None)):
            raise Stale(f"The space of plan {code} is gone, or you are no longer in it.")
    return carry_out(access, name, chosen, lambda tx: plans.finish(tx, code, {}), body["there"])


def carry_out(
    access: Access,
    to: str,
    chosen: Callable[[Transaction], tuple[Sequence[Record], str]],
    settle: Callable[[Transaction], None],
    previewed: list[int] | None = None,
) -> Records:
    """In one transaction over both spaces. `chosen` gives the records and the reason."""
    with access.store.read() as tx:
        space, (expected, _) = target(tx, to), chosen(tx)

    def work(writer: Writer) -> list[Record]:
        there = writer.tx
        with there.beside(access.store.space, write=True) as tx:
            records, why = chosen(tx)
            promotion = _Promotion(tx, promotable(access, tx, records), space, why)
        moves = promotion.moves(there)
        if previewed not in (None, [move.binding for move in moves]):
            raise Stale(f"{space.name} has changed since the preview. Make a new one.")
        copied = [move.step.record for move in moves if not move.twin]
        with there.beside(access.store.space, write=True) as tx:
            promotions.add(tx, promotion.links(copied))
            settle(tx)
        return promotion.write(writer, moves)

    access.scribe.flush()
    copies = access.beside(space).write_text(expected, work)
    return Records(copies, f"Promoted {{}} to {space.name}.").from_outside(space.name)
