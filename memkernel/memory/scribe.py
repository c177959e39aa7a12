"""Writes that wait: what agents were given, and turns that a server was away for."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

from memkernel.memory import guard
from memkernel.memory.redaction import pseudonym
from memkernel.model.errors import BadInput, Denied, StoreError
from memkernel.model.views import counted
from memkernel.store import recall_log, standing, tombstones
from memkernel.store.recall_log import Entry
from memkernel.store.store import Store, Transaction
from memkernel.text.phrases import Matcher
from memkernel.text.secrets import mask_secrets

# The reply is on its way by then, and a burst of recalls shares one transaction.
_DELAY_SECONDS = 0.05
_LONGEST_DELAY_SECONDS = 0.5
_RETRY_SECONDS = 2.0
# While the store cannot be written, notes past this many are dropped.
_MOST_WAITING = 10_000
_MOST_TURNS_KEPT = 1_000_000

log = logging.getLogger("memkernel")


class Note(NamedTuple):
    agent: str
    at: datetime
    served: Sequence[int]
    recall: Entry | None = None
    # The space's last forget before the recall.
    erased: int = 0


class Scribe:
    """With `background` a thread writes the notes. Either way, no answer fails for want of one."""

    def __init__(self, store: Store, *, background: bool) -> None:
        self._store, self._background = store, background
        self._waiting: list[Note] = []
        self._kept: list[tuple[Callable[[], object], int]] = []
        self._state, self._writing = threading.RLock(), threading.RLock()
        self._timer: threading.Timer | None = None
        self._noted_at = 0.0

    def note(self, note: Note) -> None:
        if len(self._waiting) < _MOST_WAITING:
            self._waiting.append(note)
        self._noted_at = time.monotonic()
        if self._background:
            self._write_in(_DELAY_SECONDS)
        else:
            self.try_flush()

    def flush(self) -> None:
        """Write all that waits. A note goes on waiting until it is committed."""
        if not (self._waiting or self._kept):
            return
        with self._writing:
            self._replay()
            if notes := list(self._waiting):
                # A viewer can write nothing in a space, not even these.
                with suppress(Denied), self._store.write("") as tx:
                    _write(tx, notes)
                del self._waiting[: len(notes)]

    def keep(self, write: Callable[[], object], turns: int) -> bool:
        """Hold a capture that the server missed, for when it is back. False if there is no room."""
        if turns + sum(count for _, count in self._kept) > _MOST_TURNS_KEPT:
            return False
        self._kept.append((write, turns))
        self._write_in(_RETRY_SECONDS)
        return True

    @property
    def keeps_turns(self) -> bool:
        return bool(self._kept)

    def _replay(self) -> None:
        """A turn has an identity, so one that did arrive the first time is not stored again."""
        # Each write flushes first, and must then find nothing.
        kept, self._kept = self._kept, []
        try:
            while kept:
                try:
                    kept[0][0]()
                except (Denied, BadInput) as error:
                    log.warning("Turns that waited for the server were refused. %s", error)
                del kept[0]
        finally:
            self._kept[:0] = kept

    def close(self) -> None:
        self.try_flush()
        if count := sum(turns for _, turns in self._kept):
            log.warning(
                "The server is still away, so %s were not stored. Capture them again.",
                counted(count, "turn"),
            )
            self._kept = []

    def try_flush(self) -> None:
        with suppress(StoreError):
            self.flush()

    def _write_in(self, seconds: float) -> None:
        with self._state:
            if not (self._timer and self._timer.is_alive()):
                self._timer = threading.Timer(seconds, self._work)
                self._timer.daemon = True
                atexit.register(self.try_flush)
                self._timer.start()

    def _work(self) -> None:
        pause, deadline = _DELAY_SECONDS, time.monotonic() + _LONGEST_DELAY_SECONDS
        # Writing in the middle of a burst would take the interpreter from its next recall.
        while (now := time.monotonic()) < min(self._noted_at + _DELAY_SECONDS, deadline):
            time.sleep(self._noted_at + _DELAY_SECONDS - now)
        try:
            self.flush()
        except StoreError:
            pause = _RETRY_SECONDS
        with self._state:
            self._timer = None
            atexit.unregister(self.try_flush)
        if (self._waiting or self._kept) and not self._store.closed:
            self._write_in(pause)


def _write(tx: Transaction, notes: list[Note]) -> None:
    ring = tombstones.key_ring(tx)
    forgotten = guard.phrase_matcher(ring, tombstones.phrases(tx))

    @cache
    def name(agent: str) -> str:
        return pseudonym(ring[0], agent) if forgotten.found_in(agent) else mask_secrets(agent)

    entries = []
    for note in notes:
        standing.note_served(tx, name(note.agent), note.served, note.at)
        if note.recall:
            entry = note.recall._replace(agent=name(note.agent))
            # A forget that overtook the recall may have left no tombstone to check against.
            overtaken = note.erased != tx.state.erased
            wordless = entry._replace(query=None, labels=None)
            entries.append(wordless if overtaken else _screened(tx, entry, forgotten))
    if entries:
        recall_log.add(tx, entries)


def _screened(tx: Transaction, entry: Entry, forgotten: Matcher) -> Entry:
    labels = {name: list(map(mask_secrets, own)) for name, own in (entry.labels or {}).items()}
    if any(forgotten.found_in(label) for own in labels.values() for label in own):
        return entry._replace(query=None, labels=None)
    query = entry.query and mask_secrets(entry.query)
    if query and (forgotten.found_in(query) or guard.repeats_forgotten_text(tx, query)):
        query = None
    return entry._replace(query=query, labels=labels)
