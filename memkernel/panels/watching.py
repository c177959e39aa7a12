"""Telling open views that their store has changed, whichever process changed it."""

import threading
import time
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary, WeakSet

from memkernel.memory.access import Access
from memkernel.memory.wiki.directory import drop_directory
from memkernel.model.errors import Denied, StoreBusy, StoreError
from memkernel.store import overviews, receipts, spaces
from memkernel.store.store import Space, Store, Transaction

_POLL_SECONDS = 0.2
# A whole team polls one server, so someone in many spaces looks less often.
_SECONDS_PER_SPACE = 0.1


class Listener(Protocol):
    def store_changed(self, *, erased: bool) -> None: ...


_lock = threading.Lock()
_listeners: WeakKeyDictionary[Store, WeakSet[Listener]] = WeakKeyDictionary()


class _Mark(NamedTuple):
    change: int
    epoch: int
    # What views show and the change log does not: sealed receipts, members, the operator's purge.
    unlogged: object


class _Watch:
    """Of every space that the user can see, since searches and plans reach into the others."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.marks: dict[Space, _Mark] = {}
        self._away = False

    def look(self) -> tuple[bool, set[Space]]:
        """Whether anything has changed, and the spaces whose text may no longer be shown."""
        before, was_away, self._away = self.marks, self._away, False
        try:
            self.marks, written = self._read()
        except StoreBusy:
            return was_away, set()
        except Denied:
            self.marks, written = {}, False
        except StoreError:
            # Views ask again, and so show the error, and once more when it has passed.
            self._away = True
            return not was_away, set()
        kept = {space for space in before if space in self.marks}
        lost = {s for s in before if s not in kept or self.marks[s].epoch != before[s].epoch}
        moved = any(
            s not in kept or m.unlogged != before[s].unlogged for s, m in self.marks.items()
        )
        return was_away or written or moved, lost

    def _read(self) -> tuple[dict[Space, _Mark], bool]:
        marks = {}

        def mark(tx: Transaction, space: Space) -> bool:
            members = space.shared and spaces.members(tx, space)
            purged = tx.user and tx.state.scrubbed
            marks[space] = _Mark(
                tx.last_change, tx.state.epoch, (receipts.count(tx), members, purged)
            )
            seen = self.marks.get(space, marks[space]).change
            return seen != tx.last_change and overviews.has_changed(tx, seen)

        with self._store.read() as tx:
            written = mark(tx, self._store.space)
            for space in spaces.others(tx):
                with tx.beside(space) as there:
                    written |= mark(there, space)
        return marks, written


def watch(access: Access, listener: Listener) -> None:
    """One thread serves all of a store's listeners, and ends with the last of them."""
    with _lock:
        if access.store not in _listeners:
            (own := _Watch(access.store)).look()
            _listeners[access.store] = WeakSet()
            threading.Thread(
                target=_poll, args=(access, own), name="memkernel-watch", daemon=True
            ).start()
        _listeners[access.store].add(listener)


def unwatch(access: Access, listener: Listener) -> None:
    with _lock:
        _listeners.get(access.store, WeakSet()).discard(listener)


def _poll(access: Access, own: _Watch) -> None:
    store = access.store
    while True:
        time.sleep(max(_POLL_SECONDS, _SECONDS_PER_SPACE * len(own.marks)))
        with _lock:
            if store.closed or not _listeners[store]:
                orphans = _listeners.pop(store)
                break
        changed, lost = own.look()
        if lost:
            drop_directory(store)
        for opened in (opened for opened in access.neighbours if opened.store.space in lost):
            opened.searcher.drop()
            drop_directory(opened.store)
        if changed or lost:
            _tell(store, erased=bool(lost))
    if not store.driver.is_file:
        # The server has only so many connections, and a later call makes another.
        store.driver.release()
    # A closed store can no longer say what is forgotten, so its views keep nothing.
    for listener in orphans:
        listener.store_changed(erased=True)


def _tell(store: Store, *, erased: bool) -> None:
    with _lock:
        listeners = list(_listeners[store])
    for listener in listeners:
        listener.store_changed(erased=erased)
