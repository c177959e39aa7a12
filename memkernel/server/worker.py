"""The process that answers a Jupyter server's windows. `relay.py` describes its input."""

import json
import os
import signal
import sys
import threading
from functools import partial
from typing import Any

from memkernel.server.switchboard import switchboard
from memkernel.server.window import Stores, Window


def main() -> None:
    # At Ctrl-C the server asks before it stops, and closes our input if it does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not be taken for a message.
    output = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    writing, stores, windows = threading.Lock(), Stores(), dict[str, Window]()

    def send(number: str, message: dict[str, Any]) -> None:
        line = f"{number} {json.dumps(message)}\n"
        with writing:
            output.write(line)
            output.flush()

    with switchboard(windows):
        for line in sys.stdin.buffer:
            number, _, written = line.decode(errors="replace").rstrip().partition(" ")
            if number not in windows:
                windows[number] = Window(stores, partial(send, number))
            try:
                message = json.loads(written)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict):
                windows[number].receive(message)
            elif not written:
                windows.pop(number).close()


if __name__ == "__main__":
    main()
