"""Adding, changing and listing commitments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.commitments.results import Commitment, DueList
from memkernel.memory.guard import Guard
from memkernel.memory.serving import readable
from memkernel.memory.tasks import with_task
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.commitments import STATES, commitment_details, owner_details
from memkernel.model.date_phrases import working_days_after
from memkernel.model.deadlines import due_day, parse_due
from memkernel.model.errors import BadInput
from memkernel.model.filters import FilterOptions
from memkernel.model.records import Record, checked_id, checked_ids
from memkernel.store import overviews, revisions
from memkernel.store.store import Transaction
from memkernel.text.folding import fold

DUE_LINES = 5
DUE_WORKING_DAYS = 2
_LONGEST_WHAT = 10_000
_CLOSING = ("state", "closed_at")


class Terms(TypedDict, total=False):
    """An empty string clears a term."""

    due: Any
    trigger: str | None
    owner: str | None
    project: str | None
    link: str | None


def _member(access: Access) -> dict[str, str | None]:
    return {"member": access.store.driver.user if access.store.space.shared else None}


def _details(access: Access, old: Mapping[str, Any], terms: Terms) -> dict[str, Any]:
    limits.refuse_unknown(terms, "option", Terms.__annotations__)
    changes: dict[str, Any] = {}
    for name, value in terms.items():
        if value is None:
            continue
        if name == "due":
            cleared = isinstance(value, str) and value.strip().lower() in ("", "none")
            changes[name] = None if cleared else parse_due(value, access.clock).isoformat()
        elif name == "owner":
            changes |= owner_details(limits.optional_text(value, name)) | _member(access)
        else:
            changes[name] = limits.optional_text(value, name)
    if changes.get("due") and changes.get("trigger"):
        raise BadInput("Give a due date or a trigger, not both.")
    if changes.get("due") or changes.get("trigger"):
        changes = {"due": None, "trigger": None} | changes
    return {name: value for name, value in {**old, **changes}.items() if value}


def _what(text: object) -> str:
    return limits.checked_text(text, "The commitment", _LONGEST_WHAT).strip()


def add(access: Access, what: str, scope: str | None, task: str | None, terms: Terms) -> Commitment:
    now = access.clock.instant("now", "now")
    draft = Record(
        type="commitment",
        text=_what(what),
        scope=access.scope(scope),
        tags=with_task((), task),
        details=_details(access, commitment_details() | _member(access), terms),
        at=now,
        known_from=now,
        actor=access.actor,
    )
    Cleaner().clean(draft)

    def store(writer: Writer) -> Commitment:
        admitted = Guard(writer.tx).admit(draft)
        if twin := _twin(writer.tx, admitted):
            return Commitment.of(twin, now, "Already there as")
        admitted.known_from = writer.tx.now
        writer.add([admitted])
        held = admitted.status == "quarantined"
        return Commitment.of(admitted, now, "Quarantined" if held else "Added")

    return access.write_text([draft], store)


def _twin(tx: Transaction, draft: Record) -> Record | None:
    """The same promise. Once an undated one is closed, it can be made again."""

    def promised(record: Record) -> dict[str, Any]:
        ignored = _CLOSING if "due" in draft.details else ()
        return {name: value for name, value in record.details.items() if name not in ignored}

    saying = revisions.latest(tx, overviews.commitments_saying(tx, draft.scope, draft.text))
    return next((r for r in saying.values() if promised(r) == promised(draft)), None)


def _require(access: Access, tx: Transaction, ids: list[str]) -> list[Record]:
    records = access.require(tx, ids)
    for record in records:
        if record.type != "commitment":
            raise BadInput(f"{record.id} is not a commitment. Their ids start with c.")
    return records


def edit(access: Access, id_: object, what: str | None, terms: Terms) -> Commitment:
    if what is None and all(value is None for value in terms.values()):
        raise BadInput("That changes nothing. Give a due date, a trigger, or another term.")

    def store(writer: Writer) -> Commitment:
        tx = writer.tx
        (old,) = _require(access, tx, [checked_id(id_)])
        text = old.text if what is None else _what(what)
        details = _details(access, old.details, terms)
        draft = replace(old, text=text, details=details, actor=access.actor, identity=None)
        Cleaner().clean(draft)
        draft = Guard(tx).admit(draft)
        changes = {name: getattr(draft, name) for name in ("text", "details", "status")}
        if all(value == getattr(old, name) for name, value in changes.items()):
            return Commitment.of(old, tx.now, "Nothing to change in")
        moved = any(details.get(name) != old.details.get(name) for name in ("due", "trigger"))
        revised = writer.revise(old, "reschedule" if moved else "edit", **changes)
        return Commitment.of(revised, tx.now, "Rescheduled" if moved else "Edited")

    edited = access.write_text([], store)
    access.indexer.wake()
    return edited


def set_state(access: Access, given: object, state: str) -> list[Commitment]:
    if not (ids := checked_ids(given)):
        raise BadInput("No commitment was given. Give one or more ids, such as c17.")
    with access.write() as tx:
        writer, changed = Writer(tx), []
        for record in _require(access, tx, ids):
            if record.details.get("state", "open") != state:
                details = {n: v for n, v in record.details.items() if n not in _CLOSING}
                details["state"] = state
                if state != "open":
                    details["closed_at"] = tx.now.isoformat()
                action = "reopen" if state == "open" else state
                record = writer.revise(record, action, details=details)
            changed.append(Commitment.of(record, tx.now))
        return changed


def select(
    access: Access,
    tx: Transaction,
    *,
    state: str = "open",
    owner: str | None = None,
    project: str | None = None,
    overdue: bool | None = None,
    scope: Any = None,
) -> list[Commitment]:
    """Overdue first, then by due date."""
    state = limits.checked_choice(state, "state", (*STATES, "all"))
    wanted = access.filter(FilterOptions(type="commitment", scope=scope))
    found = [Commitment.of(r, tx.now) for r in readable(access, tx, revisions.select(tx, wanted))]
    if state != "all":
        found = [item for item in found if item.state == state]
    if owner is not None:
        named = owner_details(limits.checked_text(owner, "owner"))
        found = [c for c in found if fold(c.owner) == fold(named["waiting_on"] or named["owner"])]
    if project is not None:
        name = fold(limits.checked_text(project, "project").strip())
        found = [item for item in found if fold(item.project or "") == name]
    if overdue is not None:
        found = [item for item in found if item.overdue == overdue]
    return sorted(found, key=Commitment.urgency)


def still_stored(tx: Transaction, items: Sequence[Commitment]) -> list[Commitment]:
    found = revisions.latest(tx, [item.number for item in items])
    return [Commitment.of(found[item.number], tx.now) for item in items if item.number in found]


def is_pressing(item: Commitment) -> bool:
    horizon = working_days_after(item.today, DUE_WORKING_DAYS)
    return item.due is not None and due_day(item.due, item.zone) <= horizon


def due_list(access: Access, tx: Transaction, scope: Any = None) -> DueList:
    pressing = list(filter(is_pressing, select(access, tx, scope=scope)))
    return DueList(pressing[:DUE_LINES], max(len(pressing) - DUE_LINES, 0))
