"""Telling open views that their store has changed, whichever process changed it."""

import threading
import time
from contextlib import suppress
from typing import Protocol
from weakref import WeakKeyDictionary, WeakSet

from memkernel.memory.wiki.directory import drop_directory
from memkernel.model.errors import StoreError
from memkernel.store import overviews, receipts
from memkernel.store.store import Store

_POLL_SECONDS = 0.2


class Listener(Protocol):
    def store_changed(self, *, erased: bool) -> None: ...


_lock = threading.Lock()
_listeners: WeakKeyDictionary[Store, WeakSet[Listener]] = WeakKeyDictionary()


def watch(store: Store, listener: Listener) -> None:
    """One thread serves all of a store's listeners, and ends with the last of them."""
    with _lock:
        if store not in _listeners:
            with store.read() as tx:
                seen = (store, tx.last_change, tx.state.epoch, receipts.count(tx))
            _listeners[store] = WeakSet()
            threading.Thread(target=_poll, args=seen, name="memkernel-watch", daemon=True).start()
        _listeners[store].add(listener)


def unwatch(store: Store, listener: Listener) -> None:
    with _lock:
        _listeners.get(store, WeakSet()).discard(listener)


def _poll(store: Store, change: int, epoch: int, sealed: int) -> None:
    while True:
        time.sleep(_POLL_SECONDS)
        with _lock:
            if store.closed or not _listeners[store]:
                orphans = _listeners.pop(store)
                break
        with suppress(StoreError):
            with store.read() as tx:
                erased = tx.state.epoch != epoch
                changed = tx.last_change != change and overviews.has_changed(tx, change)
                # A receipt is sealed some time after its erasure, and is not in the change log.
                changed |= sealed != (sealed := receipts.count(tx))
                change, epoch = tx.last_change, tx.state.epoch
            if erased:
                drop_directory(store)
            if erased or changed:
                _tell(store, erased=erased)
    # A closed store can no longer say what is forgotten, so its views keep nothing.
    for listener in orphans:
        listener.store_changed(erased=True)


def _tell(store: Store, *, erased: bool) -> None:
    with _lock:
        listeners = list(_listeners[store])
    for listener in listeners:
        listener.store_changed(erased=erased)
