"""The thread that embeds behind a long-lived process's writes."""

import atexit
import threading
from collections.abc import Callable
from contextlib import suppress

from memkernel.model.errors import MemkernelError

# Small writes may leave this many chunks to the thread. Past that, they embed their own.
_MOST_OWED = 128
_LONGEST_WAIT_SECONDS = 5
_LONGEST_STEP_SECONDS = 15


class Background:
    """Runs `prepare`, then `step` until it does no work, each time that it is woken."""

    def __init__(self, prepare: Callable[[], None], step: Callable[[], int]) -> None:
        self._prepare, self._step = prepare, step
        self._state = threading.Condition()
        self._stepping = threading.Lock()
        self._thread: threading.Thread | None = None
        self._more = self._stopped = False
        # Chunks of small writes since the thread was last idle; None during bulk work.
        self._owed: int | None = 0

    def can_take(self, chunks: int) -> bool:
        return self._owed is not None and self._owed + chunks <= _MOST_OWED

    @property
    def owes(self) -> bool:
        return bool(self._owed)

    def wake(self, owed: int | None = 0) -> None:
        """Look for work: `owed` chunks that a recall may wait for, or with None, bulk work."""
        with self._state:
            if self._stopped:
                return
            self._owed = None if owed is None or self._owed is None else self._owed + owed
            self._more = True
            self._state.notify_all()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="memkernel", daemon=True)
                atexit.register(self.stop)
                self._thread.start()

    def settle(self) -> None:
        """Wait until the small writes so far have their vectors."""
        with self._state:
            self._state.wait_for(lambda: not self._owed, _LONGEST_WAIT_SECONDS)

    def stop(self) -> None:
        self.settle()
        self._stopped = True
        # A thread that is inside the model when Python exits aborts the process.
        if self._stepping.acquire(timeout=_LONGEST_STEP_SECONDS):
            self._stepping.release()

    def _work(self) -> None:
        done = 0
        while self._take_work():
            # The store is closed, locked or full, or the model is out of reach. The next write or
            # recall tries again.
            with suppress(MemkernelError):
                self._prepare()
                while count := self._one_step():
                    done += count
                    if self._owed and done > 2 * _MOST_OWED:
                        # Another process left a backlog, which no recall should wait for.
                        self.wake(None)

    def _one_step(self) -> int:
        with self._stepping:
            return 0 if self._stopped else self._step()

    def _take_work(self) -> bool:
        with self._state:
            more, self._more = self._more, False
            if not more:
                self._thread, self._owed = None, 0
                self._state.notify_all()
                atexit.unregister(self.stop)
            return more
