"""Copying chosen records into a shared space, with where they came from and why."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from memkernel.curation.plans import stale
from memkernel.curation.sharing.steps import SharingPlan, Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.guard import Guard, refuse_forgotten_reason
from memkernel.memory.serving import require_served
from memkernel.memory.writer import CONTENT, Writer
from memkernel.model.errors import BadInput, Blocked, Denied, Stale
from memkernel.model.links import recite
from memkernel.model.records import LIVE, Record, Records, checked_ids, named_from_outside
from memkernel.model.spaces import PERSONAL, READERS
from memkernel.model.views import counted
from memkernel.store import plans, promotions, receipts, revisions, spaces, tombstones
from memkernel.store.promotions import Link
from memkernel.store.receipts import Note
from memkernel.store.store import PROMOTE_PLAN, Space, Transaction

SOURCE = "promoted"
MOST_PROMOTED = 10_000

_COPY, _UPDATE = "copy", "update its copy"
# The rest tells of the owner's machine, files and conversations.
_COPIED = (
    *("type", "text", "scope", "title", "kind", "key", "why", "speaker", "details"),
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
        return Record(
            **{name: getattr(record, name) for name in _COPIED},
            tags=tuple(tag for tag in record.tags if not tag.startswith("task:")),
            # Turns of one conversation stay neighbours, and its name stays private.
            session=record.session and self.identity(record.session).hex()[-12:],
            known_from=record.known_from,
            source=SOURCE,
            source_id=f"{self._origin['space']}/{record.id}",
            extra={"promoted_from": {name: v for name, v in origin.items() if v}},
            identity=self.identity(record.id),
        )

    def steps(self, there: Transaction) -> list[tuple[Step, Record | None]]:
        """What becomes of each record, and the one in the target that this concerns."""
        refuse_forgotten_reason(there, str(self._origin["why"]))
        drafts = list(map(self.draft, self.records))
        copies = revisions.by_identity(there, [self.identity(r.id) for r in self.records])
        steps = []
        for record, draft, verdict in zip(
            self.records, drafts, Guard(there).screen(drafts), strict=True
        ):
            if not isinstance(verdict, Record) or verdict.redacted:
                raise Blocked(
                    f"{record.id} holds something that was forgotten in {self._space.name}. "
                    "Leave it out."
                )
            effect, other = self._effect(there, record, copies.get(draft.identity))
            steps.append((Step(record, effect), other))
        return steps

    def _effect(
        self, there: Transaction, record: Record, copy: Record | None
    ) -> tuple[str, Record | None]:
        name = self._space.name
        if record.type == "page":
            for page in revisions.pages_at(there, record.scope, record.key or ""):
                if page.status in LIVE and page != copy:
                    raise BadInput(
                        f"{name} has another page at the path of {record.id}: {name}/{page.id}. "
                        "Move one of the two first."
                    )
        if copy:
            return _UPDATE, copy
        twins = revisions.atoms_saying(there, record.scope, record.text)
        if record.type == "atom" and (
            twin := next((t for t in twins if keys.is_live(there, t)), None)
        ):
            return f"already there as {twin.id}", twin
        return _COPY, None

    def write(self, writer: Writer, steps: Sequence[tuple[Step, Record | None]]) -> list[Record]:
        tx = writer.tx
        fresh = [step.record for step, other in steps if other is None]
        # Their ids are needed first, for the citations among them.
        numbers = tx.new_ids("record", len(fresh))
        ids = {r.id: f"{r.type[0]}{n}" for r, n in zip(fresh, numbers, strict=True)}
        ids |= {step.record.id: other.id for step, other in steps if other}

        def id_there(id_: str) -> str | None:
            earlier = () if id_ in ids else revisions.by_identity(tx, [self.identity(id_)]).values()
            return next((copy.id for copy in earlier), ids.get(id_))

        new, edits = [], []
        for (record, effect), other in steps:
            draft = replace(self.draft(record), id=ids[record.id], known_from=tx.now, zone=tx.zone)
            recite(draft, id_there)
            if effect == _COPY:
                new.append(replace(draft, space=tx.space_name))
            elif effect == _UPDATE and other:
                edits.append((other, {name: getattr(draft, name) for name in CONTENT}))
        revised = writer.revise_many(edits, "promote")
        writer.add_numbered(new)
        keys.settle(writer, [*new, *revised, *(old for old, _ in edits)])
        return revisions.require(tx, [ids[step.record.id] for step, _ in steps])


def preview(access: Access, ids: object, to: object, why: str) -> SharingPlan:
    with access.write() as tx:
        space, records = target(tx, to), promotable(access, tx, ids)
        refuse_forgotten_reason(tx, why)
        promotion = _Promotion(tx, records, space, why)
        with tx.beside(space) as there:
            steps = [step for step, _ in promotion.steps(there)]
            readers = ", ".join(spaces.members(there, space))
        bound = [[record.number, record.revision] for record in records]
        code = plans.save(tx, PROMOTE_PLAN, {"space": space.id, "records": bound})
        receipts.add_notes(tx, code, [Note("reason", None, why)])
    notes = [f"Its members will read them, with your reason: {readers}."] * bool(readers)
    notes.append("Quotes, source files and earlier revisions stay here. Later edits do not follow.")
    summary = f"promote {counted(len(records), 'record')} to {space.name}"
    return SharingPlan(steps, code, summary, notes, partial(apply, access))


def apply(access: Access, code: str) -> Records:
    def chosen(tx: Transaction) -> tuple[list[Record], str]:
        plan = plans.claim(tx, code)
        found = revisions.latest(tx, [number for number, _ in plan.body["records"]])
        if n := sum(n not in found or found[n].revision != at for n, at in plan.body["records"]):
            raise stale(plan.code, n)
        return list(found.values()), receipts.notes(tx, plan.code)[0].text

    with access.store.read() as tx:
        wanted = plans.claim(tx, code).body["space"]
        if not (name := next((s.name for s in spaces.visible(tx) if s.id == wanted), None)):
            raise Stale(f"The space of plan {code} is gone, or you are no longer in it.")
    return carry_out(access, name, chosen, lambda tx: plans.finish(tx, code, {}))


def carry_out(
    access: Access,
    to: str,
    chosen: Callable[[Transaction], tuple[Sequence[Record], str]],
    settle: Callable[[Transaction], None],
) -> Records:
    """In one transaction over both spaces. `chosen` gives the records and the reason."""
    with access.store.read() as tx:
        space, (expected, _) = target(tx, to), chosen(tx)

    def work(writer: Writer) -> list[Record]:
        there = writer.tx
        with there.beside(access.store.space, write=True) as tx:
            records, why = chosen(tx)
            promotion = _Promotion(tx, promotable(access, tx, records), space, why)
        steps = promotion.steps(there)
        copied = [step.record for step, _ in steps if step.effect in (_COPY, _UPDATE)]
        with there.beside(access.store.space, write=True) as tx:
            promotions.add(tx, promotion.links(copied))
            settle(tx)
        return promotion.write(writer, steps)

    access.scribe.flush()
    copies = access.beside(space).write_text(expected, work)
    return Records(map(named_from_outside, copies), f"Promoted {{}} to {space.name}.")
