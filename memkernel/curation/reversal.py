"""Taking back some revisions of records, while keeping what was done to them since."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memkernel.memory import keys
from memkernel.memory.changes import UNDO, differing, pairs, value_of
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model.records import LIVE, Record
from memkernel.store import batches, chronicle, edges, ledger, revisions
from memkernel.store.edges import Edge
from memkernel.store.revisions import is_withdrawn
from memkernel.store.store import Transaction

EDITED = "changed since"


@dataclass(slots=True)
class Step:
    """What to change in a record's latest revision, or the conflict that stops that."""

    record: Record
    changes: dict[str, Any] = field(default_factory=dict)
    conflict: str = ""
    # Who brought the record into being, if that is among the revisions that are taken back.
    creator: str | None = None

    def refuse(self, conflict: str) -> None:
        self.changes, self.conflict = {}, conflict


def withdrawal(record: Record) -> dict[str, Any]:
    """The changes that retire a record in such a way that importing it again brings it back."""
    return {"status": "retired", "identity": revisions.withdrawn_identity(record)}


def step_back(history: Sequence[Record], own: Collection[int], undoing: Collection[int]) -> Step:
    """Take the `own` revisions out of a history. The `undoing` ones cancelled an edit."""
    latest = history[-1]
    step = Step(latest)
    # For each field, whether its last change by someone else still stands.
    edited: dict[str, bool] = {}
    for before, after in reversed(pairs(history)):
        if after.revision < min(own):
            break
        if after.revision not in own:
            for name in differing(before or after, after):
                edited.setdefault(name, after.revision not in undoing)
        elif before is None or (is_withdrawn(before) and not is_withdrawn(after)):
            step.creator = after.actor
            if latest.status == "retired" and "status" in edited:
                step.changes = {}
            elif edited and differing(replace(latest, **step.changes), after):
                step.refuse(EDITED)
            else:
                step.changes = withdrawal(latest)
            break
        else:
            for name in differing(before, after):
                now = step.changes.get(name, value_of(latest, name))
                if now == value_of(after, name) and not edited.get(name):
                    step.changes[name] = value_of(before, name)
                elif now != value_of(before, name):
                    step.refuse(EDITED)
                    return step
    step.changes = {n: value for n, value in step.changes.items() if value != value_of(latest, n)}
    if latest.status == "contested" and "key" in step.changes:
        # Settling contests it again if the key that it returns to is disputed.
        step.changes.setdefault("status", "current")
    return step


def undoing(tx: Transaction) -> dict[int, list[int]]:
    """The revisions that undos wrote, by record."""
    found: dict[int, list[int]] = {}
    for number, revision in batches.written_by_action(tx, UNDO):
        found.setdefault(number, []).append(revision)
    return found


def steps_back(tx: Transaction, own: Mapping[int, Collection[int]]) -> dict[int, Step]:
    """A step for each record that has not been forgotten."""
    cancelling = undoing(tx) if own else {}
    return {
        (n := history[0].number): step_back(history, own[n], cancelling.get(n, ()))
        for histories in ledger.histories(tx, own)
        for history in histories
    }


def keep_confirmed(tx: Transaction, steps: Mapping[int, Step]) -> None:
    """What somebody else has stated too is no longer its creator's alone to take back."""
    for number, actor in chronicle.confirmers(tx):
        if (step := steps.get(number)) and step.changes and step.creator not in (None, actor):
            step.refuse("somebody else has stated it too")


def keep_standing_in(tx: Transaction, steps: Mapping[int, Step]) -> None:
    """A record stays if others were merged into it later, or they would all be out of recall."""
    going = {number for number, step in steps.items() if step.creator and step.changes}
    for link in edges.touching(tx, going, keys.SUPERSEDES):
        if link.source in going and link.target not in steps:
            steps[link.source].refuse("it has since replaced another record")


def keep_replaced(tx: Transaction, steps: Mapping[int, Step], links: Iterable[Edge]) -> None:
    """A record stays superseded if its successor has lived on: it would come back outdated."""
    replacing = [link for link in links if link.type == keys.SUPERSEDES and link.target in steps]
    outside = revisions.latest(tx, {link.source for link in replacing} - steps.keys())
    # A refusal passes down a chain of corrections, from its newest link.
    for link in sorted(replacing, reverse=True):
        step = steps.get(link.source) or Step(outside[link.source])
        outdated = step.changes.get("status", step.record.status) == "superseded"
        if (outdated or (step.creator and step.conflict)) and steps[link.target].changes:
            steps[link.target].refuse(f"its successor {step.record.id} has changed since")


def keep_rules(tx: Transaction, steps: Collection[Step]) -> None:
    """Refuse steps that would bring back forgotten words, or put two pages at one path."""
    moving = [step for step in steps if not step.changes.keys() <= {"status", "identity"}]
    drafts = [
        replace(replace(s.record, **s.changes), identity=None, source_id=None) for s in moving
    ]
    for step, draft, verdict in zip(moving, drafts, Guard(tx).screen(drafts), strict=True):
        if verdict is not draft:
            step.refuse("it holds words that were forgotten")
    pages = {s.record.number: s for s in steps if s.record.type == "page" and s.changes}
    after = {number: replace(s.record, **s.changes) for number, s in pages.items()}
    claimed: dict[tuple[str, str], Record] = {}
    for number, page in after.items():
        if page.key and page.status in LIVE:
            there = revisions.pages_at(tx, page.scope, page.key)
            others = [r for r in there if r.status in LIVE and r.number not in after]
            holder = others[0] if others else claimed.setdefault((page.scope, page.key), page)
            if holder is not page:
                pages[number].refuse(f"{holder.id} has its path")


def take(writer: Writer, steps: Iterable[Step], action: str) -> list[Record]:
    """Write the steps, and return the new revisions."""
    edits = [(step.record, step.changes) for step in steps if step.changes]
    revised = writer.revise_many(edits, action)
    keys.settle(writer, [*(record for record, _ in edits), *revised])
    return revised


def turn_edges(
    tx: Transaction, steps: Mapping[int, Step], added: Iterable[Edge], ended: Iterable[Edge]
) -> None:
    """End the edges that were added and renew those that were ended, except around conflicts."""

    def is_free(link: Edge) -> bool:
        source, target = steps.get(link.source), steps.get(link.target)
        if link.type == keys.SUPERSEDES:
            return not (target and target.conflict)
        return not (source and source.conflict)

    edges.remove_many(tx, filter(is_free, added))
    edges.add_many(tx, filter(is_free, ended))
