"""How a statement came to be in a store many times: each write, and each recall between them."""

from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.model.clock import from_micros
from memkernel.model.filters import EVERYTHING
from memkernel.model.records import Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import (
    ROWS_SHOWN,
    Cell,
    Cells,
    Listing,
    Passage,
    View,
    local_time,
    one_line,
    some_ids,
)
from memkernel.search.recall import Searcher
from memkernel.search.request import Request
from memkernel.search.terms import query_terms
from memkernel.store import chronicle, revisions

# More are compared only while copies turn up in the later half of those before.
_COMPARED = (400, 5_000)
_CHARACTERS_READ = 2_000
# Of the terms that either text has.
_SHARED = 0.6

FIRST, AGAIN, GIVEN = "first written", "written again", "given to"


class Event(NamedTuple):
    at: datetime
    event: str
    record: Record
    # Who wrote it, or who was given it.
    who: str


class Trace(Listing[Event]):
    frame_columns = ("at", "event", "id", "who", "source", "text")

    def __init__(self, events: list[Event], zone: tzinfo) -> None:
        super().__init__(events)
        self._zone = zone

    @property
    def echoes(self) -> list[str]:
        """The ids that an agent wrote after it had been given one of the copies."""
        given, found = set[str](), []
        for _, event, record, who in self:
            if event == GIVEN:
                given.add(f"agent:{who}")
            elif who in given:
                found.append(record.id)
        return list(dict.fromkeys(found))

    def _row(self, item: Event) -> dict[str, Any]:
        at, event, record, who = item
        values = (at.astimezone(self._zone), event, record.id, who, record.source, record.text)
        return dict(zip(self.frame_columns, values, strict=True))

    def view(self) -> View:
        steps = [list(same) for _, same in groupby(self, _occasion)]
        given = sum(step[0].event == GIVEN for step in steps)
        written = f"Written {_times(len(steps) - given)}"
        rows: Cells = [self._cells(step) for step in steps[:ROWS_SHOWN]]
        notes = self._cut_note() if len(steps) > ROWS_SHOWN else []
        if echoes := self.echoes:
            notes.append(f"Written by an agent that had been given a copy: {some_ids(echoes)}.")
        headline = f"{written}, and given to agents {_times(given)}"
        if not given:
            headline = f"{written}; no agent is known to have been given it"
        return View(headline, ["when", "what", "record"], rows, notes)

    def _cells(self, step: list[Event]) -> list[Cell]:
        at, event, record, who = step[0]
        when, who = local_time(at, self._zone), one_line(who.removeprefix("agent:"), 40)
        if event == GIVEN:
            return [when, f"{event} {who}", Passage(some_ids([own.record.id for own in step]))]
        where = " · ".join(filter(None, (record.id, short_scope(record.scope), record.source)))
        return [when, f"{event} by {who}", replace(record.passage(), detail=where)]


def _occasion(event: Event) -> object:
    """The copies that one recall gave are one step."""
    return (event.at, event.who) if event.event == GIVEN else object()


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def trace(access: Access, searcher: Searcher, id_: str) -> Trace:
    with access.store.read() as tx:
        (record,) = access.require(tx, [id_])
    text = record.text[:_CHARACTERS_READ]
    wanted = set(query_terms(text))

    def is_copy(hit: Record) -> bool:
        own = set(query_terms(hit.text[:_CHARACTERS_READ]))
        return len(own & wanted) >= _SHARED * len(own | wanted)

    for most in _COMPARED:
        hits = searcher.recall(Request(text, EVERYTHING, most, "keyword"))
        copies = {rank: hit.number for rank, hit in enumerate(hits) if is_copy(hit)}
        if max(copies, default=0) < most // 2:
            break
    with access.store.read() as tx:
        histories = revisions.all_revisions(tx, {record.number, *copies.values()})
        repeats, given = chronicle.repeats_and_servings(tx, histories)
    firsts = sorted((own[0] for own in histories.values()), key=lambda r: (r.known_from, r.number))
    events = [Event(r.known_from, AGAIN if n else FIRST, r, r.actor) for n, r in enumerate(firsts)]
    for name, rows in ((AGAIN, repeats), (GIVEN, given)):
        events += (Event(from_micros(at), name, histories[n][-1], who) for n, who, at in rows)
    return Trace(sorted(events, key=lambda event: event.at), tx.zone)
