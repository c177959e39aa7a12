"""The other spaces of an open store, each with an index of its own."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from memkernel.memory.scribe import Scribe
from memkernel.search.embedders import Embedder
from memkernel.search.indexer import Indexer
from memkernel.search.recall import Searcher
from memkernel.store import spaces
from memkernel.store.store import Space, Store


class Opened(NamedTuple):
    store: Store
    indexer: Indexer
    scribe: Scribe
    searcher: Searcher

    def close(self) -> None:
        if not self.store.closed:
            self.scribe.close()
            self.indexer.stop()
            self.store.finish_erasure()
            self.store.close()
            self.searcher.drop()


class Neighbours:
    """Spaces are opened when they are first needed, and closed with the first."""

    def __init__(self, first: Store, embedder: Embedder | None, *, background: bool) -> None:
        self._embedder, self._background = embedder, background
        self._lock = threading.Lock()
        self.first = self._assemble(first)
        self._others: dict[int, Opened] = {}
        self.expects_others = False

    def _assemble(self, store: Store) -> Opened:
        indexer = Indexer(store, self._embedder, background=self._background)
        scribe = Scribe(store, background=self._background)
        return Opened(store, indexer, scribe, Searcher(store, indexer))

    def open(self, space: Space) -> Opened:
        store = self.first.store
        if space.id == store.space.id or store.closed:
            return self.first
        with self._lock:
            # A restored server can give an id to another space.
            if not (known := self._others.get(space.id)) or known.store.space != space:
                known = self._others[space.id] = self._assemble(
                    Store(store.driver, store.clock, space)
                )
            return known

    def current(self, *, trusted: bool = False) -> dict[Space, str]:
        """The other spaces as they are now. What is held of one that is out of reach is dropped."""
        with self.first.store.read() as tx:
            found = spaces.others(tx)
            left_out = spaces.untrusted(tx, found) if trusted else ()
        self.expects_others = bool(found)
        for opened in list(self._others.values()):
            if opened.store.space not in found:
                opened.searcher.drop()
        return {space: role for space, role in found.items() if space not in left_out}

    def __iter__(self) -> Iterator[Opened]:
        return iter([*self._others.values(), self.first])

    def close(self) -> None:
        for opened in self:
            opened.close()
