"""How a statement came to be in a store many times: each write, and each recall between them."""

from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.model.clock import from_micros
from memkernel.model.filters import EVERYTHING
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, local_time
from memkernel.search.recall import Searcher
from memkernel.search.request import Request
from memkernel.search.terms import query_terms
from memkernel.store import chronicle, revisions

_COMPARED = 5_000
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
        rows: Cells = [
            [
                local_time(at, self._zone),
                own.id,
                Passage(f"{event} {'by ' * (event != GIVEN)}{who}"),
                own.passage(),
            ]
            for at, event, own, who in self[:ROWS_SHOWN]
        ]
        writes = sum(own.event != GIVEN for own in self)
        notes = [f"An agent wrote {counted(len(self.echoes), 'record')} after being given one."]
        if writes == len(self):
            notes = ["No agent is known to have been given it."]
        given = counted(len(self) - writes, "time")
        headline = f"Written {counted(writes, 'time')}, and given to agents {given}"
        return View(headline, ["", "", "", ""], rows, [*self._cut_note(), *notes])


def trace(access: Access, searcher: Searcher, id_: str) -> Trace:
    with access.store.read() as tx:
        (record,) = access.require(tx, [id_])
    text = record.text[:_CHARACTERS_READ]
    wanted = set(query_terms(text))

    def is_copy(hit: Record) -> bool:
        own = set(query_terms(hit.text[:_CHARACTERS_READ]))
        return len(own & wanted) >= _SHARED * len(own | wanted)

    hits = searcher.recall(Request(text, EVERYTHING, _COMPARED, "keyword"))
    with access.store.read() as tx:
        histories = revisions.all_revisions(
            tx, {record.number, *(h.number for h in hits if is_copy(h))}
        )
        repeats, given = chronicle.repeats_and_servings(tx, histories)
    firsts = sorted((own[0] for own in histories.values()), key=lambda r: (r.known_from, r.number))
    events = [Event(r.known_from, AGAIN if n else FIRST, r, r.actor) for n, r in enumerate(firsts)]
    for name, rows in ((AGAIN, repeats), (GIVEN, given)):
        events += (Event(from_micros(at), name, histories[n][-1], who) for n, who, at in rows)
    return Trace(sorted(events, key=lambda event: event.at), tx.zone)
