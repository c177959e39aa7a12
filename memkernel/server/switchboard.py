"""Letting a forget in any of this user's processes reach the windows' open notebooks.

`curation/notebooks/windows.py` is the other end.
"""

import json
import os
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Listener
from pathlib import Path
from typing import Any

from memkernel.curation.notebooks.windows import Card, cards_folder
from memkernel.server.window import Window

_CALLERS_WAITING = 16


@contextmanager
def switchboard(windows: Mapping[str, Window]) -> Iterator[None]:
    with ExitStack() as stack:
        # Without a card the workspace still works, and receipts say that a tab may hold the text.
        with suppress(OSError):
            # A Unix socket in a private folder, or on Windows a named pipe.
            listener = stack.enter_context(Listener(backlog=_CALLERS_WAITING))
            card = Card(str(listener.address), secrets.token_hex())
            cards_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            cards_folder().mkdir(mode=0o700, exist_ok=True)
            file = cards_folder() / f"{os.getpid()}-{secrets.token_hex(4)}.json"
            file.write_text(json.dumps(card))
            stack.callback(file.unlink, missing_ok=True)
            threading.Thread(target=_accept, args=(listener, card, windows), daemon=True).start()
        yield


def _accept(listener: Listener, card: Card, windows: Mapping[str, Window]) -> None:
    with suppress(OSError):
        while True:
            call = (listener.accept(), card, windows)
            threading.Thread(target=_serve, args=call, daemon=True).start()


def _serve(line: Any, card: Card, windows: Mapping[str, Window]) -> None:
    with suppress(OSError, EOFError, ValueError, LookupError), line:
        request = json.loads(line.recv_bytes())
        if not secrets.compare_digest(request["secret"], card.secret):
            return
        if "window" in request:
            window = windows[request["window"]]
            reply = window.ask(request["method"], request["arguments"], request["seconds"])
        else:
            listed = [(number, window.store) for number, window in dict(windows).items()]
            reply = {"result": {"root": str(Path.cwd()), "windows": listed}}
        line.send_bytes(json.dumps(reply).encode())
