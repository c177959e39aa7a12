"""Who is acting on a store, and from where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from memkernel.memory.neighbours import Neighbours
from memkernel.memory.redaction import scope_pseudonym
from memkernel.memory.scribe import Scribe
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput, Denied, NotFound
from memkernel.model.filters import Filter, FilterOptions, build_filter
from memkernel.model.records import LIVE, PERSON, Record
from memkernel.model.scopes import Place
from memkernel.search.chunking import Cutter, Vocabulary
from memkernel.search.indexer import Indexer
from memkernel.search.recall import Searcher
from memkernel.store import revisions
from memkernel.store.store import BatchWriter, Space, Store, Transaction
from memkernel.store.tombstones import Key, Ring

T = TypeVar("T")


@dataclass(frozen=True)
class Access:
    store: Store
    place: Place
    indexer: Indexer
    ring: Sequence[Key]
    scribe: Scribe
    neighbours: Neighbours
    actor: str = PERSON
    # An agent sees only these scopes, and writes to the first unless it names another.
    bound: tuple[str, ...] = ()
    # The batch that every write joins.
    batch: BatchWriter | None = None
    # The interface through which an agent recalls, and for how long the log keeps that.
    via: str = "python"
    log_days: int = limits.RECALL_LOG_DAYS
    # Whether a recall also searches the other spaces that the user can see.
    wide: bool = True
    # The workspace stands in for the kernels of a curator who runs none.
    cleans_histories: bool = False

    @classmethod
    def first(cls, neighbours: Neighbours, place: Place) -> "Access":
        store, indexer, scribe, _ = neighbours.first
        return cls(store, place, indexer, Ring(store), scribe, neighbours)

    def beside(self, space: Space) -> "Access":
        """The same person or agent, in that space alone."""
        store, indexer, scribe, _ = self.neighbours.open(space)
        own = replace(self, store=store, indexer=indexer, scribe=scribe, ring=Ring(store))
        return replace(own, batch=None, wide=False)

    @property
    def searcher(self) -> Searcher:
        return self.neighbours.open(self.store.space).searcher

    @property
    def agent(self) -> str:
        return self.actor.removeprefix("agent:")

    @property
    def watched(self) -> bool:
        """Whether what is read counts as given to an agent. In a view of the past it does not."""
        return self.actor.startswith("agent:") and not self.store.moment

    @property
    def clock(self) -> Clock:
        return self.store.clock

    def write(self) -> Transaction:
        if self.store.space.shared and self.actor.startswith("agent:"):
            raise Denied(
                f"An agent changes nothing in the shared space {self.store.space.name}. Remember "
                "it in the user's own space, and propose it with promote; a person then decides."
            )
        # A forget must find what this process has served and logged before it.
        self.scribe.flush()
        return self.store.write(self.actor, self.batch)

    def write_text(
        self,
        expected: Sequence[Record],
        work: Callable[[Writer], T],
        vocabulary: Vocabulary | None = None,
    ) -> T:
        """Do a write that stores text. The expected records are cut before the lock is taken."""
        cutter = Cutter(vocabulary)
        for record in expected:
            cutter.cut(record)
        self.indexer.before_write(cutter)
        with self.write() as tx:
            result = work(Writer(tx, cutter))
        self.indexer.after_write(cutter)
        return result

    def scope(self, name: object) -> str:
        if not self.bound:
            return self.place.scope(name)
        scope = self.bound[0] if name is None else self.place.scope(name)
        if scope not in self.bound:
            raise BadInput(f"That scope is out of reach. Use one of: {', '.join(self.bound)}.")
        return scope

    def filter(self, options: FilterOptions) -> Filter:
        wanted = build_filter(options, self.clock, self._stored_names)
        if not self.bound:
            return wanted
        if wanted.known_at or wanted.valid_at:
            raise BadInput("An agent is given only what holds now. Drop known_at and valid_at.")
        if not wanted.statuses.issubset(LIVE):
            raise BadInput("An agent is given only current and contested records. Drop status.")
        return replace(wanted, scopes=wanted.scopes or self._reach())

    def require(self, tx: Transaction, ids: Sequence[str]) -> list[Record]:
        """The records with these ids. To an agent, those it may not see do not exist."""
        if not self.bound:
            return revisions.require(tx, ids)
        found = revisions.latest(tx, [int(id_[1:]) for id_ in ids]).values()
        seen = {record.id: record for record in filter(self.sight(), found)}
        if missing := next((id_ for id_ in ids if id_ not in seen), None):
            # The same words for each cause, so that they tell nothing of other scopes.
            raise NotFound(
                f"This agent has no record {missing}: it is in another scope, quarantined or "
                "forgotten, or it never existed. Check the id."
            )
        return [seen[id_] for id_ in ids]

    def sight(self) -> Callable[[Record], bool]:
        """Tells the records that exist for this reader."""
        reach = self._reach()
        return lambda r: not reach or (r.scope in reach and r.status != "quarantined")

    def _reach(self) -> frozenset[str]:
        keys = [*iter(self.ring)] if self.bound else []
        return frozenset((*self.bound, *(scope_pseudonym(k, s) for k in keys for s in self.bound)))

    def _stored_names(self, name: str) -> list[str]:
        # A scope whose name held a forgotten phrase lives on under a pseudonym.
        scope = self.scope(name)
        return [scope, *(scope_pseudonym(key, scope) for key in self.ring)]
