"""What the store knew at one time, set against what it knew at another."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from memkernel.memory.access import Access
from memkernel.memory.changes import CHANGES, change_name, differing, pairs, tally
from memkernel.model.clock import from_micros, to_micros
from memkernel.model.errors import BadInput
from memkernel.model.filters import EVERYTHING, Filter, FilterOptions, refuse_clocks
from memkernel.model.moments import backdating_note, instant_in_full, known_instant
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, excerpt, local_time
from memkernel.store import chronicle, revisions
from memkernel.store.store import Transaction

_OF_RECORD = ("type", "status", "scope", "source", "backdated")


@dataclass(frozen=True, slots=True)
class Difference:
    """One record at two times. An erased one has only its number left, and neither side."""

    id: str
    change: str
    # Who last made a change of that name between the two times, and when.
    actor: str
    at: datetime
    before: Record | None = None
    after: Record | None = None
    fields: tuple[str, ...] = ()

    @property
    def text(self) -> str | None:
        return self.after.text if self.after else None

    def passage(self) -> Passage:
        if not self.after:
            return Passage("", detail="content unavailable")
        shown = self.after.passage()
        was = [
            f"{name} was: {excerpt(str(getattr(self.before, name)))}"
            for name in ("text", "scope")
            if name in self.fields
        ]
        return replace(shown, detail=" · ".join([shown.detail, *was]))


class Diff(Listing[Difference]):
    frame_columns = ("id", "change", "actor", "at", "text", "text_before", "fields", *_OF_RECORD)

    def __init__(
        self, items: Iterable[Difference], start: datetime, end: datetime, zone: tzinfo
    ) -> None:
        super().__init__(items)
        self.start, self.end, self._zone = start, end, zone

    @property
    def ids(self) -> list[str]:
        """The records that differ and still exist."""
        return [item.id for item in self if item.after]

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(item.change for item in self))

    def _row(self, item: Difference) -> dict[str, Any]:
        return {
            "id": item.id,
            "change": item.change,
            "actor": item.actor,
            "at": item.at.astimezone(self._zone),
            "text": item.text,
            "text_before": item.before and item.before.text,
            "fields": item.fields,
        } | {name: getattr(item.after, name, None) for name in _OF_RECORD}

    def view(self) -> View:
        counts = self.counts
        by_change = [[i for i in self if i.change == name] for name in CHANGES if name in counts]
        # A flood of additions must not push the other changes out of sight.
        share = ROWS_SHOWN if len(self) <= ROWS_SHOWN else ROWS_SHOWN // len(by_change)
        rows: Cells = [
            [i.id, i.change, local_time(i.at, self._zone), i.actor, i.passage()]
            for items in by_change
            for i in items[-share:]
        ]
        start, end = (instant_in_full(moment, self._zone) for moment in (self.start, self.end))
        notes = [f"From {start} to {end}."]
        if len(rows) < len(self):
            notes.append(f"Showing {len(rows)} of {len(self):,}. All of them are in .df.")
        notes += backdating_note(sum(bool(i.after and i.after.backdated) for i in self))
        return View(
            tally(counts) or "No change", ["id", "change", "when", "by", "memory"], rows, notes
        )


def any_status(access: Access, filters: FilterOptions) -> Filter:
    """A filter that, unless it names a status, also passes what has left recall."""
    refuse_clocks(filters)
    wanted = replace(access.filter(filters), expired=True)
    return wanted if filters.get("status") else replace(wanted, statuses=EVERYTHING.statuses)


def diff(access: Access, start: object, end: object, filters: FilterOptions) -> Diff:
    first, last = (
        known_instant(access.clock, *given) for given in ((start, "start"), (end, "end"))
    )
    if first > last:
        raise BadInput("The first time is after the second. Swap them.")
    wanted = any_status(access, filters)
    with access.store.read() as tx:
        items = [
            item
            for item in _differences(tx, first, last)
            if wanted == EVERYTHING
            or any(r and not wanted.objection(r, tx.now) for r in (item.before, item.after))
        ]
    return Diff(sorted(items, key=lambda item: item.at), first, last, access.clock.zone)


def _differences(tx: Transaction, start: datetime, end: datetime) -> Iterator[Difference]:
    between = (to_micros(start), to_micros(end))
    numbers = chronicle.revised_between(tx, *between)
    old, new = (revisions.latest(tx.at(moment), numbers) for moment in (start, end))
    erasures = chronicle.erasures_between(tx, *between)
    # A forget cuts every revision alike, so only the log shows that it happened.
    cut = {number for number, action, _, _ in erasures if action == "redact"}
    several = [n for n in numbers if new[n].revision > 1 + (old[n].revision if n in old else 0)]
    histories = revisions.all_revisions(tx.at(end), several)
    for number in numbers:
        before, after = old.get(number), new[number]
        name = change_name(before, after)
        fields = [n for n in differing(before, after) if n != "identity"] if before else []
        if name == "edited" and not fields:
            if number not in cut:
                continue
            name = "redacted"
        steps = reversed(pairs(histories.get(number, [])))
        made = next(
            (b for a, b in steps if b.known_from > start and change_name(a, b) == name), after
        )
        yield Difference(after.id, name, made.actor, made.known_from, before, after, tuple(fields))
    for number, action, actor, at in erasures:
        if action == "forget":
            yield Difference(f"#{number}", "erased", actor, from_micros(at))
