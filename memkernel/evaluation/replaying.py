"""Asking a logged query again, of the store as it was, with or without a change."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from memkernel.memory import atoms, lifecycle, recalling, retrieval
from memkernel.memory.access import Access
from memkernel.memory.neighbours import Neighbours
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View
from memkernel.search.hits import Hits
from memkernel.search.recall import Searcher
from memkernel.search.request import Request
from memkernel.store import revisions
from memkernel.store.past import PastStore
from memkernel.store.recall_log import Entry
from memkernel.store.scratch import ScratchDriver
from memkernel.store.store import Store


class Move(NamedTuple):
    id: str
    # "new", "gone", "up", "down" or "same".
    change: str
    before: int | None
    after: int | None
    text: str


class Moves(Listing[Move]):
    """Each hit of two recalls, with its rank in both."""

    frame_columns = Move._fields

    @property
    def new(self) -> list[str]:
        return [move.id for move in self if move.change == "new"]

    @property
    def gone(self) -> list[str]:
        return [move.id for move in self if move.change == "gone"]

    def _row(self, item: Move) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        moved = sum(move.change in ("up", "down") for move in self)
        headline = f"{len(self.new):,} new, {len(self.gone):,} gone, {moved:,} moved"
        rows: Cells = [
            [m.id, m.change, f"{m.before or '-'} to {m.after or '-'}", Passage(m.text)]
            for m in self[:ROWS_SHOWN]
        ]
        same = all(move.change == "same" for move in self)
        columns = ["id", "change", "rank", "memory"]
        return View("The same hits, in the same order" if same else headline, columns, rows)


def _change(before: int | None, after: int | None) -> str:
    if before is None or after is None:
        return "gone" if before else "new"
    return "same" if before == after else "up" if after < before else "down"


class Replay(Hits):
    def __init__(self, hits: Hits, original: Sequence[str], stage: "Stage") -> None:
        super().__init__(hits, searched=hits.searched, mode=hits.mode, notes=hits.notes)
        self._original, self._stage = original, stage

    def diff(self, other: Sequence[Any] | None = None) -> Moves:
        """How these hits differ from the call's, or from those of another recall or replay."""
        earlier = self._original if other is None else [hit.id for hit in other]
        before = {id_: rank for rank, id_ in enumerate(earlier, 1)}
        after = {hit.id: rank for rank, hit in enumerate(self, 1)}
        with self._stage.access.store.read() as tx:
            lost = revisions.latest(tx, [int(id_[1:]) for id_ in before.keys() - after.keys()])
        texts = {record.id: record.passage().text for record in (*lost.values(), *self)}
        ranks = {id_: (before.get(id_), after.get(id_)) for id_ in after | before}
        return Moves(
            Move(id_, _change(*own), *own, texts.get(id_, "[forgotten]"))
            for id_, own in ranks.items()
        )


@dataclass(frozen=True)
class Asked:
    request: Request
    task: str | None
    scopes: Sequence[str]


class Stage:
    """A store on which to put past recalls again. Nothing done here counts as an agent's use."""

    def __init__(self, access: Access, searcher: Searcher) -> None:
        self.access, self.searcher = access, searcher

    def today(self) -> datetime:
        """Entries expire by the present, also in a view of the past."""
        store = self.access.store
        return (store.live if isinstance(store, PastStore) else store).clock.now()

    def at(self, moment: datetime) -> "Stage":
        store = PastStore(self.access.store, moment)
        return Stage(replace(self.access, store=store), self.searcher.of(store))

    def asked(self, entry: Entry, changes: dict[str, Any]) -> Asked:
        options: dict[str, Any] = {"query": entry.query, **entry.settings, **(entry.labels or {})}
        options |= {"task": options.get("task", [None])[0]} | changes
        if options["query"] is None or "scope" not in options:
            raise BadInput(
                f"The query of r{entry.number} was erased, or was too long to keep. "
                "Replay it with a query= and a scope= of your own."
            )
        del options["weak"]
        scopes = tuple(map(self.access.scope, limits.one_or_many(options.pop("scope"))))
        if not scopes:
            raise BadInput("scope is an empty list. Give a value, or leave it out.")
        query, k, task = (options.pop(name) for name in ("query", "k", "task"))
        agent = replace(self.access, bound=scopes)
        return Asked(retrieval.request_of(agent, query, k, options), task, scopes)

    def replay(
        self,
        entry: Entry,
        retire: object,
        restore: object,
        remember: object,
        now: bool,
        options: dict[str, Any],
    ) -> Replay:
        stage = self if now else self.at(entry.at)
        asked = stage.asked(entry, options)
        if retire is None and restore is None and remember is None:
            hits = recalling.search(stage.access, stage.searcher, asked.request, asked.task)
        else:
            with stage._copy() as copy:
                if retire is not None:
                    lifecycle.retire(copy.access, retire)
                if restore is not None:
                    lifecycle.restore(copy.access, restore)
                place = atoms.AtomOptions(scope=asked.scopes[0])
                for text in [] if remember is None else limits.one_or_many(remember):
                    atoms.remember(copy.access, text, place, supersedes=None, correct=False)
                hits = recalling.search(copy.access, copy.searcher, asked.request, asked.task)
        return Replay(hits, [hit.id for hit in entry.hits if "/" not in hit.id], self)

    @contextmanager
    def _copy(self) -> Iterator["Stage"]:
        access = self.access
        driver = ScratchDriver(access.store)
        try:
            with closing(Store(driver, access.clock)) as store:
                alone = Neighbours(store, access.indexer.embedder, background=False)
                yield Stage(Access.first(alone, access.place), alone.first.searcher)
        finally:
            driver.discard()
