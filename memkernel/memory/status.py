"""What a store holds, and how it is searched."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.model.addresses import is_url
from memkernel.model.errors import EmbedderError
from memkernel.model.moments import backdating_note, instant_in_full
from memkernel.model.records import LIVE, STATUSES, TYPES
from memkernel.model.spaces import PERSONAL, READERS
from memkernel.model.views import Cell, Passage, Shown, View, counted
from memkernel.store import chronicle, chunks, revisions, settings, spaces, tombstones

_SCOPES_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Status(Shown):
    path: str
    space: str
    role: str
    # The other spaces that a recall searches too.
    others: list[str]
    # Those of them that the user's agents do not read.
    untrusted: list[str]
    size: int
    zone: str
    scope: str
    # Current and contested records.
    types: dict[str, int]
    scopes: dict[str, int]
    statuses: dict[str, int]
    embedder: str | None
    obstacle: str | None
    waiting: int
    tombstones: int
    erasure_pending: bool
    # The settings of recall that a person gave agents.
    retrieval: dict[str, Any]
    # Of a view of the past: its moment, and how many of its records have no recorded past.
    known_at: datetime | None = None
    backdated: int = 0

    def data(self) -> dict[str, Any]:
        return asdict(self)

    def view(self) -> View:
        scopes = [f"{name} ({count:,})" for name, count in self.scopes.items()]
        if len(scopes) > _SCOPES_SHOWN:
            scopes[_SCOPES_SHOWN:] = [f"and {len(scopes) - _SCOPES_SHOWN:,} more"]
        search = f"keyword and meaning ({self.embedder})"
        if self.waiting:
            search += f"; {counted(self.waiting, 'passage')} still to embed"
        facts = {
            "holds": ", ".join(counted(n, type_) for type_, n in self.types.items())
            or "nothing yet",
            "of note": ", ".join(f"{n:,} {s}" for s, n in self.statuses.items() if s != "current"),
            "scopes": ", ".join(scopes),
            "space": f"{self.space} ({self.role})" if self.space != PERSONAL else "",
            "also searches": ", ".join(self.others),
            "kept from agents": ", ".join(self.untrusted)
            + " (allow one with: spaces trust NAME)" * bool(self.untrusted),
            "writes to": "nothing: it is read-only"
            if self.known_at or self.role in READERS
            else self.scope,
            "search": self.obstacle or (search if self.embedder else "keyword"),
            "agents use": ", ".join(f"{name}={value}" for name, value in self.retrieval.items()),
            "tombstones": f"{self.tombstones:,}" if self.tombstones else "",
            "time zone": self.zone,
        }
        rows: list[list[Cell]] = [[name, Passage(fact)] for name, fact in facts.items() if fact]
        pending = "A forget is waiting for another connection to let go of the store's old pages."
        headline = f"{self.path} ({self.size / 1e6:,.1f} MB)" if self.size else self.path
        if (moment := self.known_at) and moment.tzinfo:
            headline = f"{self.path} as known at {instant_in_full(moment, moment.tzinfo)}"
        if is_url(self.path):
            pending = "The server's files may hold what was forgotten, until its operator purges."
        notes = [pending] if self.erasure_pending else []
        return View(headline, ["", ""], rows, notes + backdating_note(self.backdated))


class Totals(NamedTuple):
    # These two count only current and contested records.
    types: Counter[str]
    scopes: Counter[str]
    statuses: Counter[str]


def totals(census: Counter[tuple[str, str, str]]) -> Totals:
    found = Totals(Counter(), Counter(), Counter())
    for (type_, status_, scope), count in census.items():
        found.statuses[status_] += count
        if status_ in LIVE:
            found.types[type_] += count
            found.scopes[scope] += count
    return found


def status(access: Access) -> Status:
    store, indexer = access.store, access.indexer
    try:
        model, obstacle = indexer.model(), indexer.obstacle()
    except EmbedderError as error:
        model, obstacle = None, str(error)
    store.finish_erasure()
    with store.read() as tx:
        census = revisions.census(tx)
        passages, embedded = chunks.count(tx, model) if indexer.embedder else (0, 0)
        waiting = passages - embedded
        tombstone_count = tombstones.count(tx)
        pending = tx.state.erasure_pending
        others = spaces.others(tx) if access.wide and not store.moment else {}
        retrieval = {} if store.moment else settings.get(tx, settings.RETRIEVAL)
        untrusted = spaces.untrusted(tx, others)
        backdated = chronicle.count_backdated(tx) if store.moment else 0
    reach = access.filter({}).scopes
    if reach:
        # An agent is told nothing of other scopes, nor of what it may not be given.
        census = Counter({k: n for k, n in census.items() if k[1] in LIVE and k[2] in reach})
        waiting = tombstone_count = 0
        others, untrusted = {s: role for s, role in others.items() if s not in untrusted}, []
    types, scopes, statuses = totals(census)
    return Status(
        path=store.driver.location,
        space=store.space.name,
        role=tx.state.role,
        others=[space.name for space in others],
        untrusted=[space.name for space in untrusted],
        size=0 if reach else store.driver.size(),
        zone=str(store.clock.zone),
        scope=access.scope(None),
        types={name: types[name] for name in TYPES if types[name]},
        scopes=dict(scopes.most_common()),
        statuses={name: statuses[name] for name in STATUSES if statuses[name]},
        embedder=indexer.embedder.name if indexer.embedder else None,
        obstacle=obstacle,
        waiting=waiting,
        tombstones=tombstone_count,
        erasure_pending=pending,
        retrieval=retrieval,
        known_at=store.moment and store.moment.astimezone(store.clock.zone),
        backdated=backdated,
    )
