"""One record's history, with that of the records that it replaced or was replaced by."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from memkernel.memory import keys
from memkernel.memory.changes import UNDO, change_name, differing, pairs
from memkernel.model.moments import backdating_note
from memkernel.model.records import PUBLIC_FIELDS, History, Record
from memkernel.model.views import ROWS_SHOWN, Cells, View, counted, local_time
from memkernel.store import chronicle, edges, revisions
from memkernel.store.edges import Edge
from memkernel.store.store import Transaction

# Where the change log knows more than a comparison of two revisions does.
_LOGGED_NAMES = {"redact": "redacted", "reimport": "imported again"}
_SUPERSEDING_NAMES = {"merge": "merged", "correct": "corrected"}


class _Event(NamedTuple):
    change: str
    fields: tuple[str, ...]
    replaced_by: tuple[str, ...]
    batch: str | None


class Lineage(History):
    """Revisions in the order that the store learned them, each with what it changed."""

    frame_columns = (*PUBLIC_FIELDS, "space", *_Event._fields)

    def __init__(self, events: dict[Record, _Event]) -> None:
        super().__init__(sorted(events, key=lambda r: (r.known_from, r.number, r.revision)))
        self._events = events

    def _row(self, item: Record) -> dict[str, Any]:
        return item.data() | self._events[item]._asdict()

    def view(self) -> View:
        rows: Cells = []
        for record in self[-ROWS_SHOWN:]:
            event, shown = self._events[record], record.passage()
            facts = [
                shown.detail,
                record.source and f"from {record.source}",
                event.fields and f"changed: {', '.join(event.fields)}",
                event.replaced_by and f"replaced by {', '.join(event.replaced_by)}",
                event.batch and f"batch {event.batch}",
            ]
            when = local_time(record.known_from, record.zone) + "*" * record.backdated
            shown = replace(
                shown, detail=" · ".join(fact for fact in facts if isinstance(fact, str) and fact)
            )
            rows.append([record.id, f"{record.revision}", when, record.actor, event.change, shown])
        notes = [f"* {note}" for note in backdating_note(sum(r.backdated for r in self))]
        if len(self) > ROWS_SHOWN:
            notes.insert(0, f"Showing the last {ROWS_SHOWN} of {len(self):,}. All are in .df.")
        columns = ["id", "revision", "known from", "by", "change", "memory"]
        return View(counted(len(self), "revision"), columns, rows, notes)


def _chain(tx: Transaction, number: int) -> tuple[set[int], set[Edge]]:
    chain, frontier, links = set[int](), {number}, set[Edge]()
    while frontier:
        chain |= frontier
        links |= (found := edges.touching(tx, frontier, keys.SUPERSEDES))
        frontier = {end for edge in found for end in (edge.source, edge.target)} - chain
    return chain, links


def _events(
    history: list[Record], logged: dict[tuple[int, int], chronicle.Logged], heirs: list[str]
) -> Iterable[tuple[Record, _Event]]:
    # The edges that hold now tell only of the last time that it was superseded.
    standing = max((r.revision for r in history if r.status in ("current", "contested")), default=0)
    for before, record in pairs(history):
        action, batch = logged.get((record.number, record.revision), ("", None))
        name = _LOGGED_NAMES.get(action) or change_name(before, record)
        if name == "superseded":
            name = _SUPERSEDING_NAMES.get(action, name)
        changed = differing(before, record) if before else []
        fields = tuple(n for n in changed if n not in ("status", "valid_until", "identity"))
        replaced = record.status == "superseded" and record.revision > standing
        name += " (undo)" if action == UNDO else ""
        yield record, _Event(name, fields, tuple(heirs) if replaced else (), batch)


def lineage(tx: Transaction, number: int) -> Lineage:
    chain, links = _chain(tx, number)
    histories = revisions.all_revisions(tx, chain)
    logged = chronicle.logged(tx, chain)
    heirs: dict[int, list[str]] = {member: [] for member in chain}
    for link in sorted(links):
        heirs[link.target] += [r.id for r in histories.get(link.source, [])[:1]]
    return Lineage(
        dict(
            pair for n, history in histories.items() for pair in _events(history, logged, heirs[n])
        )
    )
