"""Carrying messages between browser windows and the worker, without ever waiting on it.

Each line on the pipes is a window's number, a space, and a JSON message. A line to the worker
with no message says that the window has gone.
"""

import asyncio
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Protocol


class Peer(Protocol):
    def deliver(self, message: bytes) -> None: ...
    def close(self) -> None: ...


class Relay:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._numbers = count()
        self._number_of: dict[Peer, bytes] = {}
        self._outbox: SimpleQueue[bytes | None] | None = None

    def join(self, peer: Peer) -> None:
        self._number_of[peer] = b"%d" % next(self._numbers)
        if self._outbox is None:
            self._outbox = SimpleQueue()
            # Threads, because the server's event loop has no subprocesses on Windows.
            arguments = (self._outbox, asyncio.get_running_loop())
            threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def forward(self, peer: Peer, message: bytes) -> None:
        if self._outbox and peer in self._number_of:
            self._outbox.put(b"%s %s\n" % (self._number_of[peer], message.replace(b"\n", b" ")))

    def leave(self, peer: Peer) -> None:
        self.forward(peer, b"")
        self._number_of.pop(peer, None)

    def stop(self) -> None:
        """The worker ends once its input does. Windows that connect again start another."""
        if self._outbox:
            self._outbox.put(None)
        peers, self._number_of, self._outbox = list(self._number_of), {}, None
        for peer in peers:
            peer.close()

    def _run(self, outbox: SimpleQueue[bytes | None], loop: asyncio.AbstractEventLoop) -> None:
        # -P, so that no file in the user's folder can stand in for a module.
        command = [sys.executable, "-P", "-m", "memkernel.server.worker"]
        # The loop may have closed by the time that the worker speaks or ends.
        with suppress(RuntimeError):
            try:
                worker = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self._folder
                )
                threading.Thread(target=_feed, args=(worker, outbox), daemon=True).start()
                for line in worker.stdout or ():
                    loop.call_soon_threadsafe(self._deliver, line)
                worker.wait()
            finally:
                loop.call_soon_threadsafe(self._ended, outbox)

    def _deliver(self, line: bytes) -> None:
        number, _, message = line.partition(b" ")
        for peer in [peer for peer, own in self._number_of.items() if own == number]:
            peer.deliver(message)

    def _ended(self, outbox: object) -> None:
        if outbox is self._outbox:
            self.stop()


def _feed(worker: subprocess.Popen[bytes], outbox: SimpleQueue[bytes | None]) -> None:
    assert worker.stdin
    with suppress(OSError), worker.stdin as pipe:
        while line := outbox.get():
            pipe.write(line)
            pipe.flush()
