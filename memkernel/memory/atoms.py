"""Remembering and editing atoms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import (
    KINDS,
    PERSON,
    STATED_BY,
    Ids,
    Record,
    checked_id,
    checked_ids,
    fields_of,
)
from memkernel.model.spaces import PERSONAL
from memkernel.model.views import Cells, View
from memkernel.store import edges, revisions, standing
from memkernel.store.store import Transaction
from memkernel.text.folding import statement

_LONGEST_NOTE = 100_000
_HEADLINES = {
    "stored": "Remembered as {id}.",
    "known": "Already known as {id}.",
    "updated": "Already known as {id}; its details were updated.",
    "confirmed": "Confirmed {id}: its key already has this value.",
    "conflict": "Conflict: {id} disagrees with {others}. They stay contested until you pick one.",
    "stale": "Kept {id} as history only: {others} was observed later.",
    "corrected": "Remembered as {id}, superseding {others}.",
    "quarantined": "Quarantined as {id}: it reads as an attempt to steer an agent.",
}


class AtomOptions(TypedDict, total=False):
    kind: str | None
    key: str | None
    why: str | None
    tags: str | Iterable[str] | None
    scope: str | None
    at: When | None
    expires: When | None
    stated_by: str | None
    quote: str | None
    source: str | None
    source_id: str | None


@dataclass(slots=True, repr=False, kw_only=True, eq=False)
class Remembered(Record):
    """An atom, with what remembering it did and the other atoms that this concerned."""

    outcome: str
    others: tuple[Record, ...] = ()
    masked: bool = False

    def from_outside(self, space: str) -> Self:
        named = Record.from_outside(self, space)
        named.others = tuple(other.from_outside(space) for other in self.others)
        return named

    def data(self) -> dict[str, Any]:
        others = [other.id for other in self.others]
        return Record.data(self) | {"outcome": self.outcome, "others": others}

    def view(self) -> View:
        others = ", ".join(other.id for other in self.others)
        rows: Cells = [[record.id, record.passage()] for record in (self, *self.others[:10])]
        notes = ["A secret was replaced by a marker before storing."] if self.masked else []
        own = self.id if self.space == PERSONAL else self.from_outside(self.space).id
        command = f"%memory pick {own}" if self.outcome == "conflict" else ""
        headline = _HEADLINES[self.outcome].format(id=self.id, others=others)
        return View(headline, ["", ""], rows, notes, command)


def _checked(access: Access, options: AtomOptions) -> dict[str, Any]:
    """The options that were given, as record fields."""
    clock = access.clock
    checks: dict[str, Any] = {
        "kind": lambda value, name: limits.checked_choice(value, name, KINDS),
        "stated_by": lambda value, name: limits.checked_choice(value, name, STATED_BY),
        "why": lambda value, name: limits.optional_text(value, name, _LONGEST_NOTE),
        "quote": lambda value, name: limits.optional_text(value, name, _LONGEST_NOTE),
        "tags": lambda value, name: limits.checked_tags(value),
        "scope": lambda value, name: access.scope(value),
        "at": clock.instant,
        "expires": lambda value, name: clock.instant(value, name, future=True, day_end=True),
    }
    limits.refuse_unknown(options, "option", AtomOptions.__annotations__)
    given = {
        name: checks.get(name, limits.optional_text)(value, name)
        for name, value in options.items()
        if value is not None
    }
    if "expires" in given and given["expires"] <= clock.now():
        raise BadInput("expires is already past, so the atom would never show. Give a later time.")
    return given


def remember(
    access: Access, text: str, options: AtomOptions, *, supersedes: Ids | None, correct: bool
) -> Remembered:
    given = {"text": limits.checked_text(text, "The text").strip(), **_checked(access, options)}
    replaced_ids = [] if supersedes is None else checked_ids(supersedes)
    if replaced_ids:
        with access.store.read() as tx:
            first = access.require(tx, replaced_ids)[0]
        given = {name: getattr(first, name) for name in ("scope", "kind", "key", "tags")} | given
    if correct and not (given.get("key") or replaced_ids):
        raise BadInput("A correction needs a key, or the id that it supersedes. Give one.")
    draft = _draft(access, given)
    masked = Cleaner().clean(draft)

    def store(writer: Writer) -> Remembered:
        replaced = access.require(writer.tx, replaced_ids)
        atom = _store(writer, draft, given, replaced if correct or replaced else None)
        atom.masked = masked
        return atom

    return access.write_text([draft], store)


def remember_within(access: Access, writer: Writer, given: dict[str, Any]) -> Remembered:
    """Remember fields that need no checking, as part of a larger write."""
    draft = _draft(access, given)
    Cleaner().clean(draft)
    return _store(writer, draft, given, None)


def _store(
    writer: Writer, draft: Record, given: dict[str, Any], replaced: list[Record] | None
) -> Remembered:
    """With `replaced`, even if it is empty, this is a correction."""
    tx = writer.tx
    admitted = Guard(tx).admit(draft)
    admitted.known_from = tx.now
    if admitted.status == "quarantined":
        atom, outcome, others = _quarantine(writer, admitted)
    elif replaced is not None:
        atom, outcome, others = _correct(writer, admitted, replaced, given)
    else:
        atom, outcome, others = _observe(writer, admitted, given)
    keys.settle(writer, [atom, *others])
    atom, *others = revisions.require(tx, [record.id for record in (atom, *others)])
    return Remembered(**fields_of(atom), outcome=outcome, others=tuple(others))


def _draft(access: Access, given: dict[str, Any]) -> Record:
    now = access.clock.instant("now", "now")
    stated_by = "person" if access.actor == PERSON else "agent"
    defaults: dict[str, Any] = {"kind": "fact", "at": now, "stated_by": stated_by}
    values: dict[str, Any] = defaults | {"scope": given.get("scope") or access.scope(None)} | given
    return Record(type="atom", known_from=now, actor=access.actor, **values)


Outcome = tuple[Record, str, list[Record]]


def _quarantine(writer: Writer, draft: Record) -> Outcome:
    for twin in revisions.atoms_saying(writer.tx, draft.scope, draft.text):
        if twin.status == "quarantined":
            return twin, "quarantined", []
    writer.add([draft])
    return draft, "quarantined", []


def _observe(writer: Writer, draft: Record, given: dict[str, Any]) -> Outcome:
    tx = writer.tx
    twin = _live_twin(tx, draft)
    if twin is None and "at" in given and (newer := _observed_later(tx, draft)):
        return _keep_as_history(writer, draft, newer), "stale", [newer]
    atom, outcome = _store_once(writer, draft, twin, given)
    rivals = keys.rivals(tx, atom)
    return atom, "conflict" if rivals else outcome, rivals


def _correct(
    writer: Writer, draft: Record, replaced: list[Record], given: dict[str, Any]
) -> Outcome:
    tx = writer.tx
    for old in replaced:
        if old.type != "atom" or old.scope != draft.scope:
            raise BadInput(f"{old.id} is not an atom of this scope, so it cannot be superseded.")
        if old.status == "superseded":
            newer = keys.successors(tx, old)
            for atom in newer:
                if statement(atom.text) == statement(draft.text):
                    return atom, "known", []
            hint = f"Supersede {newer[0].id} instead" if newer else "Leave it out"
            raise Stale(f"{old.id} is already superseded. {hint}.")
    atom, outcome = _store_once(writer, draft, _live_twin(tx, draft), given)
    losers = {r.id: r for r in (*replaced, *keys.rivals(tx, atom)) if r.id != atom.id}
    keys.supersede(writer, replace(atom, at=draft.at), losers.values())
    return atom, "corrected" if losers else outcome, list(losers.values())


def _live_twin(tx: Transaction, draft: Record) -> Record | None:
    """The live atom that says the same. "Yes" under two keys is two statements."""
    key = statement(draft.key or "")
    twins = [r for r in revisions.atoms_saying(tx, draft.scope, draft.text) if keys.is_live(tx, r)]
    same_key = [twin for twin in twins if statement(twin.key or "") == key]
    return next(iter(same_key or [twin for twin in twins if not (key and twin.key)]), None)


def _store_once(
    writer: Writer, draft: Record, twin: Record | None, given: dict[str, Any]
) -> tuple[Record, str]:
    if twin is None:
        writer.add([draft])
        return draft, "stored"
    standing.confirm(writer.tx, twin.number, draft.at)
    # Repeating a statement adds to what is known of it, and never shortens its life.
    details: dict[str, Any] = {n: getattr(draft, n) for n in ("kind", "why") if given.get(n)}
    details |= {
        name: getattr(twin, name) or getattr(draft, name)
        for name in ("key", "quote", "source", "source_id")
    }
    details["tags"] = tuple(dict.fromkeys(twin.tags + draft.tags))
    if twin.expires and (draft.expires or draft.actor == PERSON):
        details["expires"] = draft.expires and max(draft.expires, twin.expires)
    if changes := {name: new for name, new in details.items() if new != getattr(twin, name)}:
        return writer.revise(twin, "edit", **changes), "updated"
    return twin, "confirmed" if draft.key else "known"


def _observed_later(tx: Transaction, draft: Record) -> Record | None:
    for rival in keys.rivals(tx, draft):
        if max([rival.at, *standing.confirmations(tx, [rival.number])]) > draft.at:
            return rival
    return None


def _keep_as_history(writer: Writer, draft: Record, newer: Record) -> Record:
    for twin in revisions.atoms_saying(writer.tx, draft.scope, draft.text):
        if (twin.status, twin.at, twin.key) == ("superseded", draft.at, draft.key):
            return twin
    draft.status, draft.valid_until = "superseded", max(newer.at, draft.at)
    writer.add([draft])
    edges.add(writer.tx, edges.Edge(newer.number, draft.number, keys.SUPERSEDES))
    return draft


def edit(
    access: Access, atom: str | Record, text: str | None, revision: int | None, options: AtomOptions
) -> Record:
    changes = _checked(access, options)
    if text is not None:
        changes["text"] = limits.checked_text(text, "The text").strip()
    if not changes:
        raise BadInput("The edit changes nothing. Give a new text or option.")
    if revision is None and isinstance(atom, Record):
        revision = atom.revision
    with access.store.read() as tx:
        (seen,) = access.require(tx, [checked_id(atom)])
    if seen.type != "atom":
        raise BadInput(f"{seen.id} is a {seen.type}. Only atoms can be edited this way.")

    def edited(old: Record) -> Record:
        draft = replace(old, **changes, actor=access.actor, identity=None)
        Cleaner().clean(draft)
        if draft.status == "contested" and not draft.key:
            draft.status = "current"
        return draft

    def store(writer: Writer) -> Record:
        (old,) = access.require(writer.tx, [seen.id])
        if revision is not None and revision != old.revision:
            raise Stale(
                f"{old.id} is at revision {old.revision}, not {revision}. Nothing was changed. "
                "Read it again and repeat the edit."
            )
        draft = Guard(writer.tx).admit(edited(old))
        writer.revise(old, "edit", **{name: getattr(draft, name) for name in (*changes, "status")})
        keys.settle(writer, [old, draft])
        return revisions.require(writer.tx, [old.id])[0]

    return access.write_text([edited(seen)], store)
