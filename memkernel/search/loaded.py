"""The indexes that a process holds, and when each must be loaded again."""

from datetime import datetime

from memkernel.search import weights
from memkernel.search.candidates import Shortlister
from memkernel.search.index import Index
from memkernel.search.request import Request
from memkernel.search.selection import Selections
from memkernel.store import chronicle
from memkernel.store.bulk import collecting_rarely
from memkernel.store.store import Transaction

_WEIGHTINGS_KEPT = 4
_PASTS_KEPT = 2


class Loaded:
    """An index, with what is cached from it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.selections = Selections(index)
        self._shortlisters: dict[tuple[object, ...], Shortlister] = {}

    def serves(self, tx: Transaction, model: int | None) -> bool:
        index = self.index
        if (index.epoch, index.model) != (tx.state.epoch, model):
            return False
        behind = tx.last_change - index.seen_change
        if behind > 0 and tx.moment:
            return not chronicle.past_changed_since(tx, index.seen_change)
        return behind == 0 or (behind > 0 and not index.is_worn())

    def covers(self, scopes: frozenset[str]) -> bool:
        return not self.index.scopes or (bool(scopes) and scopes <= self.index.scopes)

    def shortlister(self, request: Request, *, with_model: bool) -> Shortlister:
        key = (with_model, *request.weights.items())
        if key not in self._shortlisters:
            if len(self._shortlisters) >= _WEIGHTINGS_KEPT:
                self._shortlisters.clear()
            fitted = weights.WITH_MODEL if with_model else weights.KEYWORD_ONLY
            chosen = {**fitted, **weights.FIXED, **request.weights}
            self._shortlisters[key] = Shortlister(self.index, chosen)
        return self._shortlisters[key]


class Indexes(dict[datetime | None, Loaded]):
    """The present's index, under None, and those of the latest moments that were asked about."""

    def caught_up(
        self, tx: Transaction, model: int | None, dimensions: int, scopes: frozenset[str]
    ) -> Loaded:
        # An interrupt while catching up must not leave a half-updated index behind.
        loaded = self.pop(tx.moment, None)
        if not (loaded and loaded.covers(scopes) and loaded.serves(tx, model)):
            self._make_room(tx)
            # An agent's process never asks beyond its scopes. One that does gets all of them.
            if tx.moment or (loaded and not loaded.covers(scopes)):
                scopes = frozenset()
            elif loaded:
                scopes = loaded.index.scopes
            loaded = Loaded(Index(tx.state.epoch, model, dimensions, scopes))
        with collecting_rarely():
            loaded.index.catch_up(tx)
        self[tx.moment] = loaded
        return loaded

    def _make_room(self, tx: Transaction) -> None:
        """Drop indexes from before a forget, and the past ones that were used least lately."""
        held = list(self.items())
        dropped = [moment for moment, loaded in held if loaded.index.epoch != tx.state.epoch]
        if tx.moment:
            dropped += [moment for moment, _ in reversed(held) if moment][_PASTS_KEPT - 1 :]
        for moment in dropped:
            self.pop(moment, None)
